// One submission ring and its completion ring. Not thread-safe: one thread at a time may submit,
// and one may poll, only if the caller orders them.
#pragma once

#include <cstdint>
#include <optional>

#include "driver/abi/command.hpp"
#include "driver/transport.hpp"

namespace omniflash {

// Checks that the transport leads to an omniflash device that speaks this ABI, and enables it.
// Throws Error otherwise.
void enable_device(Transport& transport);

class QueuePair {
 public:
  // The card memory that a pair of this depth needs: whole pages.
  static std::uint64_t bytes_for(std::uint16_t depth);

  // Sets up pair `index` with room for `depth` commands, in bytes_for(depth) bytes at `address`,
  // which is on a page boundary.
  QueuePair(Transport& transport, unsigned index, CardAddress address, std::uint16_t depth);

  bool full() const { return outstanding_ + 1U == entries_; }
  unsigned outstanding() const { return outstanding_; }
  // This pair's bit, for Transport::wait.
  std::uint32_t bit() const { return 1U << index_; }

  // The pair must not be full. The caller chooses command.id, and gets it back in the completion.
  void submit(const Command& command);
  // Takes the next completion, if there is one. Costs a sync, so call it when the transport's
  // wait says that this pair holds entries.
  std::optional<Completion> poll();

 private:
  Transport& transport_;
  unsigned index_;
  std::uint16_t entries_;
  CardAddress submissions_;
  CardAddress completions_;
  std::uint16_t tail_ = 0;
  std::uint16_t head_ = 0;
  std::uint16_t outstanding_ = 0;
  bool phase_ = true;
};

}  // namespace omniflash
