// Lends card memory for data that is only passing through. Thread-safe.
#pragma once

#include <cstdint>
#include <memory>

#include "driver/base/clock.hpp"
#include "driver/card_memory.hpp"

namespace omniflash {

class Device;

class Staging {
 public:
  class Loan {
   public:
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan();

    const CardBuffer& buffer() const { return buffer_; }

   private:
    friend class Staging;
    Loan(Staging& lender, CardBuffer buffer) : lender_(lender), buffer_(std::move(buffer)) {}

    Staging& lender_;
    CardBuffer buffer_;
  };

  Staging(Clock& clock, Device* device)
      : device_(device), mutex_(clock.make_mutex()), returned_(clock.make_condition()) {}

  // Waits for other loans if memory is short, so a thread holds one at a time.
  Loan borrow(std::uint64_t pages);

 private:
  Device* device_;
  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> returned_;
  std::uint64_t lent_bytes_ = 0;
};

}  // namespace omniflash
