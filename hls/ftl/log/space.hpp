// The superblocks: which are free, open and closed, and how much room that leaves. It moves no
// data, so ageing can run it without the rest of the controller.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

inline std::uint32_t pages_in(const Log& ftl, Members members) {
  return ftl.geometry.data_units(members) * ftl.geometry.rows;
}

// The members that a superblock would span if it were opened now.
inline Members sound_members(const Log& ftl, const Superblock& superblock, Members dead) {
  const std::uint32_t rated = ftl.config.rated_erases;
  if (rated != 0 && superblock.kept.erases >= rated) return 0;
  return first_members(ftl.geometry.width) & ~superblock.kept.bad & ~dead;
}

inline bool is_forced(const Tenant& tenant) {
  return tenant.free_superblocks + tenant.returning < tenant.share.force_below;
}

// How far GC is from its level. Each page that the host writes adds one, and each stale page that
// GC passes takes one off, so GC that holds this at zero runs evenly.
inline std::int64_t arrears(const Tenant& tenant) {
  return tenant.level - (tenant.room + tenant.reclaimed - tenant.unplaced);
}

inline bool is_behind(const Tenant& tenant) {
  return !tenant.empties && (arrears(tenant) > 0 || is_forced(tenant));
}

// Something has happened that could give GC a victim.
inline void reconsider_victims(Tenant& tenant) {
  tenant.victims.found_nothing = tenant.victims.found_no_move = false;
  tenant.victims.changed = true;
}

void store_superblock(Log& ftl, std::uint32_t number, const Superblock& superblock);
// Lists a superblock as free or, if too little of it is sound, retires it.
void make_free(Log& ftl, std::uint32_t number, Superblock& superblock);
// The opposite, for one that has been taken off its list.
void leave_free(Log& ftl, Tenant& tenant, const Superblock& superblock);
// Takes the most or the least worn of the first few on a list of free ones.
std::uint32_t take_free(Log& ftl, Queue& free, bool most_worn);
// Counts a superblock as one of those that its tenant holds.
void add_to_holding(Log& ftl, const Superblock& superblock);
// Takes a superblock into account as its record describes it, at the start.
void adopt_superblock(Log& ftl, std::uint32_t number, const SuperblockRecord& record,
                      std::uint32_t valid);
// Counts pages that the map has come to name there.
inline void add_valid(Log& ftl, Superblock& superblock, std::uint32_t pages) {
  superblock.valid += pages;
  ftl.tenants[superblock.kept.tenant].valid_pages += pages;
}
OMNIFLASH_SELDOM void close_superblock(Log& ftl, std::uint32_t number, Superblock& superblock);
void close_group(Log& ftl, Tenant& tenant, std::uint32_t group);
// Takes the next row of one of the group's superblocks, in the least busy set that has room. The
// stripe's `members` are none if no set has.
Stripe claim_row(Log& ftl, Tenant& tenant, std::uint32_t group);
// The map has all that it will have of this stripe.
void end_stripe(Log& ftl, const Stripe& stripe);
// A page there has been overwritten, trimmed or moved.
void invalidate(Log& ftl, std::uint32_t number, Superblock& superblock);
// Has a superblock erased, if it is draining and nothing needs it any more.
void erase_if_drained(Log& ftl, std::uint32_t number, Superblock& superblock);
OMNIFLASH_SELDOM void finish_erase(Log& ftl, std::uint32_t number);
// Sets GC's level for the groups of the chain and of the handles in use.
void set_level(Log& ftl, Tenant& tenant);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
