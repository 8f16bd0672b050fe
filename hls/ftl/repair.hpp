// Repair and scrubbing, one stripe at a time and behind the host's reads.
//
// A repair reads the whole stripe, rebuilds a bad page, puts it in the write buffer, and has it
// flushed at once. Bad parity is replaced by flushing one of its data pages. A page that ECC could
// only just correct is rewritten in the same way.
//
// Copyback passes no ECC, so when the host is idle a scrub reads every page that GC has moved.
// The laps of laps.hpp move their stripes through here too.
#pragma once

#include "hls/ftl/jobs.hpp"
#include "hls/ftl/laps.hpp"
#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {

// Dropped if too many are waiting: the next read of the page asks again.
inline void request_repair(Ftl& ftl, StripeId stripe) {
  if (!ftl.repair.waiting.full()) ftl.repair.waiting.push(stripe);
}

// The host counts as idle this long after its last request ended.
constexpr Nanos kIdleNs = 10000000;

// When step_repair next has something to do.
inline Nanos next_repair_step(const Ftl& ftl) {
  const Repair& repair = ftl.repair;
  if (repair.phase == RepairPhase::kWantsSlot) {
    const bool can = !ftl.free_slots.usable.empty() && lane_has_room(ftl);
    return can && !is_read_only(ftl) ? ftl.now : kNever;
  }
  if (repair.phase == RepairPhase::kWantsMove) {
    const bool is_alone = ftl.open_stripes[ftl.tasks[repair_task(ftl)].open].users == 1;
    return is_alone && !ftl.live.awaited && !is_read_only(ftl) ? ftl.now : kNever;
  }
  const bool has_stripe =
      !repair.waiting.empty() || ftl.scrub.found != kNoMember || lap_is_due(ftl);
  const bool scrubs = ftl.scrub.blocks_left != 0 && ftl.open_requests == 0;
  if ((!has_stripe && !scrubs) || repair.phase != RepairPhase::kIdle || is_read_only(ftl)) {
    return kNever;
  }
  return has_stripe ? ftl.now : later(ftl.last_reply_at + kIdleNs, ftl.now);
}

OMNIFLASH_SELDOM void step_repair(Ftl& ftl);
// The owner of a page that the scrub asked about has come.
void take_scrubbed_owner(Ftl& ftl, std::uint32_t word, const MemoryResponse& response);
// The repair's stripe has come on chip, or has changed on flash.
OMNIFLASH_SELDOM void read_for_repair(Ftl& ftl, Task& task);
// The repair's task has nothing pending.
OMNIFLASH_SELDOM void advance_repair(Ftl& ftl, Task& task);
// The lane has copied the good page into a slot.
void repair_copied(Ftl& ftl, std::uint32_t slot, const KernelStatus& status);
void end_repair(Ftl& ftl, const Task& task);

}  // namespace ftl
}  // namespace omniflash
