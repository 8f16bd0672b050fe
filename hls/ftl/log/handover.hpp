// How superblocks pass between tenants, after a swap, a change of the tenancy, or to level wear.
//
// Only a free one passes, by one write of its record, and its holder's GC frees it like any victim.
// A tenant gives one only while it has its whole share, so it is never more than one short, and it
// never has to wait for another tenant.
#pragma once

#include "hls/ftl/log/space.hpp"

namespace omniflash {
namespace ftl {
namespace log {

inline void give_up_wanted(Tenant& tenant) {
  tenant.wanted = kNone;
  tenant.wanted_is_free = false;
}

inline bool has_its_share(const Tenant& tenant) {
  return tenant.superblocks >= tenant.share.superblocks;
}

// Whether its GC should free another that it must give up. One at a time is enough.
inline bool wants_to_move(const Tenant& tenant) {
  if (tenant.empties && tenant.written_superblocks != tenant.returning) return true;
  return (tenant.strays != 0 && tenant.free_strays + tenant.returning_strays == 0) ||
         (tenant.wanted != kNone && !tenant.wanted_is_free);
}

inline bool must_move(const Tenant& tenant, std::uint32_t number, const Superblock& superblock) {
  return tenant.empties || number == tenant.wanted || is_stray(tenant, superblock.set);
}

// Of one that must move, and that GC cannot take as it is.
inline bool can_vacate(const Tenant& tenant, const Superblock& superblock) {
  return superblock.use == Use::kOpen ||
         (superblock.use == Use::kRetired && has_its_share(tenant) &&
          is_stray(tenant, superblock.set));
}

// Those of its neighbours that have less than their share.
inline std::uint32_t short_neighbours(const Log& ftl, const Tenant& tenant) {
  return tenants_that(
      ftl, [&](const Tenant& other) { return other.sets == tenant.sets && !has_its_share(other); });
}

inline bool can_hand_over(const Log& ftl, const Tenant& tenant) {
  if (!is_divided(ftl) || !has_its_share(tenant) || is_read_only(ftl)) return false;
  const bool has_surplus = tenant.superblocks != tenant.share.superblocks && tenant.strays == 0 &&
                           tenant.free_superblocks != 0 && short_neighbours(ftl, tenant) != 0;
  if (tenant.free_strays == 0 && !tenant.wanted_is_free && !has_surplus) return false;
  return tenant.empties || (tenant.free_superblocks > kReserveSuperblocks &&
                            arrears(tenant) <= ftl.geometry.superblock_data + tenant.share.slots);
}

OMNIFLASH_SELDOM void hand_over(Log& ftl, Tenant& tenant);
// Closes an open superblock, or hands over a retired one.
OMNIFLASH_SELDOM void vacate(Log& ftl, Tenant& tenant, std::uint32_t number);
// Has a neighbour give up a superblock that is little worn. It gets a worn one in return.
OMNIFLASH_SELDOM void ask_for(Log& ftl, const Tenant& tenant, std::uint32_t number);
// The tenant's sets have changed.
void count_strays(Log& ftl, Tenant& tenant);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
