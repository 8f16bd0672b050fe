// Writes and trims. Each tenant's are taken in the order of their arrival.
#pragma once

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/log/collector.hpp"
#include "hls/ftl/log/entries.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// A host that outruns GC by a whole buffer gets only what GC frees.
inline bool host_has_credit(const Log& ftl, const Tenant& tenant) {
  return tenant.collector.credit >= kCreditPerPage || arrears(tenant) <= tenant.share.slots ||
         tenant.victims.found_nothing || tenant.empties || (has_windows(ftl) && !is_forced(tenant));
}

inline bool has_room_to_write(const Log& ftl, const Tenant& tenant) {
  return tenant.slots < tenant.share.slots &&
         tenant.slots - tenant.gc_slots < tenant.most_host_slots && host_has_credit(ftl, tenant);
}

inline bool host_may_write(const Log& ftl, const Tenant& tenant) {
  return usable_slots(ftl) != 0 && has_room_to_write(ftl, tenant);
}

// A trim needs no copy, and must not overtake the writes before it.
inline bool can_start_change(const Log& ftl, const Tenant& tenant) {
  if (tenant.writes.empty()) return false;
  if (is_read_only(ftl)) return true;
  if (tenant.first_write_is_trim) return tenant.filling_slots == 0 && map_has_room(ftl);
  return lane_is_quiet(ftl) && host_may_write(ftl, tenant);
}

// Puts it in the line of the tenant that owns its first page.
void file_change(Log& ftl, std::uint32_t id, const FtlRequest& request);
// The same, unless the tenancy is being changed.
void accept_change(Log& ftl, std::uint32_t id, const FtlRequest& request);
void start_change(Log& ftl, Tenant& tenant);
// Fails the rest of the first in its line.
OMNIFLASH_SELDOM void refuse_change(Log& ftl, Tenant& tenant, Status status);
void slot_copied(Log& ftl, std::uint32_t number, const KernelStatus& status);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
