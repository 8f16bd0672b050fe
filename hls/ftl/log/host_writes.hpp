// Writes and trims, in the order of their arrival.
#pragma once

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/log/collector.hpp"
#include "hls/ftl/log/entries.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// A host that outruns GC by a whole buffer gets only what GC frees.
inline bool host_has_credit(const Log& ftl) {
  return ftl.collector.credit >= kCreditPerPage || arrears(ftl) <= ftl.config.buffer_pages ||
         ftl.victims.found_nothing || (has_windows(ftl) && !is_forced(ftl));
}

inline bool host_may_write(const Log& ftl) {
  return usable_slots(ftl) != 0 && ftl.occupied_slots - ftl.gc_slots < ftl.most_host_slots &&
         host_has_credit(ftl);
}

// A trim needs no copy, and must not overtake the writes before it.
inline bool can_start_change(const Log& ftl) {
  if (ftl.writes.empty()) return false;
  if (is_read_only(ftl)) return true;
  if (ftl.first_write_is_trim) return ftl.filling_slots == 0 && map_has_room(ftl);
  return lane_is_quiet(ftl) && host_may_write(ftl);
}

void accept_change(Log& ftl, std::uint32_t id, const FtlRequest& request);
void start_change(Log& ftl);
void slot_copied(Log& ftl, std::uint32_t number, const KernelStatus& status);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
