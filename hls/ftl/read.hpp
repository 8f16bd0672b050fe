// Reads, one stripe at a time: from the buffer, from flash, or rebuilt from parity.
//
// The map holds one consistent version of each stripe, since a flush changes all its entries in one
// step. A regeneration reads that version, whatever the buffer holds, and starts again if the
// version changed in between.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

void accept_read(Ftl& ftl, std::uint32_t id, const FtlRequest& request);

inline bool can_start_read(const Ftl& ftl) {
  return !ftl.reads.empty() && !ftl.read_tasks.exhausted() && !ftl.first_read_is_judged;
}

// Gives the next piece of the oldest read a task, which opens its stripe.
void start_read(Ftl& ftl);
// The task's stripe has come on chip. Both return whether that took long.
bool begin_read(Ftl& ftl, std::uint32_t id);
bool advance_read(Ftl& ftl, std::uint32_t id);
// Like `settle`, and ends the task at once if it has no more to do.
void settle_read(Ftl& ftl, std::uint32_t id, Task& task);

}  // namespace ftl
}  // namespace omniflash
