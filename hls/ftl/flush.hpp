// Moves one buffered stripe to flash: read what the new parity needs, compute it, program the data,
// program the parity, and only then switch the map and free the buffer.
//
// Until the stamps switch, the old data and the old parity both still count, whenever power fails.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

inline bool can_start_flush(const Ftl& ftl) {
  const bool may = ftl.flush_may_start || ftl.eviction.next_group != 0;
  if (!may || ftl.flush_tasks.exhausted() || is_read_only(ftl)) return false;
  return ftl.repair.phase == RepairPhase::kWantsFlush ||
         wants_flush(ftl.config.policy, view_load(ftl));
}

// Takes the choice of a stripe a slice further, and opens the stripe once it is chosen.
void start_flush(Ftl& ftl);
// The task's stripe has come on chip.
void begin_flush(Ftl& ftl, std::uint32_t id);
void advance_flush(Ftl& ftl, std::uint32_t id, Task& task);
// Stores the spare records of the data pages that the flush programs.
void describe_data(Ftl& ftl, std::uint32_t id, const Task& task);

inline bool can_commit(const Ftl& ftl) { return !ftl.commits.empty() && !ftl.live.awaited; }
// Ends the oldest flush whose pages are all on flash.
void commit(Ftl& ftl);

// Where the page of a queued program is.
CardAddress program_source(const Ftl& ftl, std::uint32_t op);
void page_programmed(Ftl& ftl, Plane& plane, Group& group, std::uint32_t op, PhysicalPage page);
// The page goes to another block.
void program_failed(Ftl& ftl, Plane& plane, Group& group, std::uint32_t op, PhysicalPage page);

}  // namespace ftl
}  // namespace omniflash
