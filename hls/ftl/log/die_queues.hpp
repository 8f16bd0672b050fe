// What each die does next: the host's reads first, which suspend a program or an erase, then GC's
// reads, then an erase or a program if the policy gives it its turn.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// While writers wait, other work goes ahead after this many senses or transfers for the host.
constexpr std::uint32_t kMostOvertaken = 32;

// How long a new read would wait for the die, as far as is known now.
Nanos wait_at(const Log& ftl, const Die& die);
void schedule_die(Log& ftl, Die& die);
// The map no longer names it, and that has landed.
void queue_erase(Log& ftl, std::uint32_t superblock);
// Any report but that of a transfer.
void array_done(Log& ftl, const FlashDone& done);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
