// Writes and trims. Both end as soon as capacitor-backed RAM has them.
#pragma once

#include "hls/ftl/jobs.hpp"

namespace omniflash {
namespace ftl {

inline bool can_start_write(const Ftl& ftl) {
  const Trim& trim = ftl.trim;
  if (ftl.writes.empty() || trim.parked || trim.awaits_live_line) return false;
  if (trim.awaits_writes && ftl.filling_slots != 0) return false;
  return (!ftl.free_slots.usable.empty() || is_read_only(ftl)) && lane_has_room(ftl);
}

// Starts the next piece of the oldest write or trim. Returns whether that took long.
bool start_write(Ftl& ftl);
// The lane has copied a host page into its slot.
void slot_filled(Ftl& ftl, std::uint32_t slot, const KernelStatus& status);

}  // namespace ftl
}  // namespace omniflash
