// XRT's kernel driver, for one card of the double. It outlives the processes that use it, and keeps
// its card, and so the loaded xclbin, from one to the next.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>

#include "tests/rtl/xrt/double/card.hpp"

namespace omniflash::xrt_double {

// An ioctl, or an access to a mapped register.
struct Call {
  enum Kind : std::uint8_t {
    kLoad,      // `value` is the Top
    kOpen,      // `unit`
    kClose,     // `unit`
    kRead,      // `unit`, `address`
    kWrite,     // `unit`, `address`, `value`
    kSubmit,    // `unit`: a run through the scheduler
    kAllocate,  // `value` bytes, for peer-to-peer if `address`
    kFree,      // `address`
    kDmaTo,     // `address`, `value` bytes; the caller then moves them
    kDmaFrom,
  };

  Kind kind;
  Unit unit = Unit::kShell;
  std::uint64_t address = 0;
  std::uint64_t value = 0;
};

class Slot {
 public:
  static Slot& number(unsigned index);

  // Throws std::runtime_error with what XRT would say. `then` runs before any other call.
  std::uint64_t call(const Call& call, const std::function<void()>& then = {});
  const Memory& memory() const { return card_->memory(); }

  std::uint64_t run_and_kill(const std::function<void()>& program, std::uint64_t last_call);
  void reset();

 private:
  std::uint64_t serve(const Call& call);
  std::uint64_t ask_parent(const Call& call) const;
  void close(Unit unit);

  std::mutex mutex_;
  std::unique_ptr<Card> card_;
  std::set<Unit> open_;
  std::set<Unit> submitted_;
  bool bad_state_ = false;
  int parent_ = -1;  // in a child, the socket to the process that has the card
};

}  // namespace omniflash::xrt_double
