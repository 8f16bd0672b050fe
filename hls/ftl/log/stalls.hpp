// When a tenant's writes wait in vain. Dead dies and retired superblocks can leave one tenant no
// room while its neighbours are sound, so only its writes fail, and only until it has trimmed.
#pragma once

#include "hls/ftl/log/choice.hpp"
#include "hls/ftl/log/host_writes.hpp"
#include "hls/ftl/log/sizing.hpp"
#include "hls/ftl/log/stripes.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// Nothing of its own is under way, or waits for what tenants share. A slot that the map does not
// name is being filled or read.
inline bool is_at_rest(const Log& ftl, const Tenant& tenant) {
  const Collector& collector = tenant.collector;
  if (tenant.stripes_in_flight != 0 || tenant.slots != tenant.mapped_slots) return false;
  const bool collects = collector.victim != kNone && is_pressing(ftl, tenant) &&
                        gc_has_slots(tenant, ftl.geometry.sense_units);
  return !collects && !collector.awaits_owners && tenant.returning == 0 &&
         ready_groups(tenant) == 0 && !wants_victim(ftl, tenant) && !wants_sizing(ftl, tenant) &&
         !can_hand_over(ftl, tenant);
}

// A bit for each. One that is short of its share waits while any other may yet give it some.
inline std::uint32_t stuck_tenants(const Log& ftl) {
  if (!ftl.writers_stalled || !is_divided(ftl) || holds_host(ftl)) return 0;
  const std::uint32_t stuck = tenants_that(ftl, [&](const Tenant& tenant) {
    return tenant.writers_stalled && is_at_rest(ftl, tenant) && !has_room_to_write(ftl, tenant);
  });
  if (stuck == 0) return 0;
  const std::uint32_t giving = tenants_that(ftl, [&](const Tenant& tenant) {
    return (tenant.strays != 0 || tenant.superblocks > tenant.share.superblocks) &&
           !is_at_rest(ftl, tenant);
  });
  if (giving == 0) return stuck;
  return stuck & tenants_that(ftl, [](const Tenant& tenant) { return has_its_share(tenant); });
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
