#include "hls/ftl/log/handover.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kFreePassedPerStep = 16;

// Of those that belong in the set and are short, the one that has least there for its share.
std::uint32_t heir_in(const Log& ftl, std::uint32_t set) {
  const std::uint32_t at_home =
      tenants_that(ftl, [&](const Tenant& tenant) { return !is_stray(tenant, set); });
  const std::uint32_t wanting =
      at_home & ~tenants_that(ftl, [](const Tenant& tenant) { return has_its_share(tenant); });
  std::uint32_t best = kNone;
  std::uint64_t best_held = 0;
  for (const auto number : each(wanting != 0 ? wanting : at_home)) {
    const Tenant& tenant = ftl.tenants[number];
    const std::uint64_t held = ftl.holdings[holding_at(tenant, set)].superblocks;
    if (best == kNone ||
        held * ftl.tenants[best].share.superblocks < best_held * tenant.share.superblocks) {
      best = number;
      best_held = held;
    }
  }
  return best;
}

void give(Log& ftl, Tenant& tenant, std::uint32_t number, std::uint32_t heir) {
  Superblock& superblock = ftl.superblocks.edit(number);
  if (superblock.use == Use::kFree) leave_free(ftl, tenant, superblock);
  if (number == tenant.wanted) give_up_wanted(tenant);
  --ftl.holdings.edit(holding_at(tenant, superblock.set)).superblocks;
  --tenant.superblocks;
  if (is_stray(tenant, superblock.set)) --tenant.strays;
  superblock.kept.tenant = static_cast<std::uint8_t>(heir);
  store_superblock(ftl, number, superblock);
  add_to_holding(ftl, superblock);
  make_free(ftl, number, superblock);
  reconsider_victims(tenant);
  reconsider_victims(ftl.tenants[heir]);
}

// It may be anywhere in its list, which is turned until it comes first.
void give_wanted(Log& ftl, Tenant& tenant) {
  Queue& free = ftl.holdings.edit(holding_at(tenant, ftl.superblocks[tenant.wanted].set)).free;
  for (const Turn turn : upto<kFreePassedPerStep>()) {
    const std::uint32_t number = free.pop(ftl.superblock_links);
    if (number == tenant.wanted) return give(ftl, tenant, number, tenant.wanted_by);
    free.push(ftl.superblock_links, number);
  }
}

// Strays go from the set that has the most free. A surplus goes from where the neighbour has least.
std::uint32_t set_to_give_from(const Log& ftl, const Tenant& tenant) {
  const bool gives_stray = tenant.free_strays != 0;
  const std::uint32_t neighbour = gives_stray ? 0 : lowest(short_neighbours(ftl, tenant));
  std::uint32_t best = kNone;
  std::uint32_t best_score = 0;
  for (const auto set : upto<kMaxSets>(ftl.geometry.sets)) {
    const std::uint32_t free = ftl.holdings[holding_at(tenant, set)].free.length;
    if (free == 0 || is_stray(tenant, set) != gives_stray) continue;
    const std::uint32_t score =
        gives_stray ? free
                    : kNone - ftl.holdings[holding_at(ftl.tenants[neighbour], set)].superblocks;
    if (score <= best_score) continue;
    best = set;
    best_score = score;
  }
  return best;
}

}  // namespace

void hand_over(Log& ftl, Tenant& tenant) {
  if (tenant.wanted_is_free) return give_wanted(ftl, tenant);
  const std::uint32_t set = set_to_give_from(ftl, tenant);
  const std::uint32_t number =
      take_free(ftl, ftl.holdings.edit(holding_at(tenant, set)).free, true);
  give(ftl, tenant, number, heir_in(ftl, set));
}

// The search that found it may have taken a while.
void vacate(Log& ftl, Tenant& tenant, std::uint32_t number) {
  Superblock& superblock = ftl.superblocks.edit(number);
  if (superblock.kept.tenant != tenant.number || !can_vacate(tenant, superblock)) return;
  if (superblock.use == Use::kOpen) return close_superblock(ftl, number, superblock);
  give(ftl, tenant, number, heir_in(ftl, superblock.set));
}

void ask_for(Log& ftl, const Tenant& tenant, std::uint32_t number) {
  const Superblock& superblock = ftl.superblocks[number];
  Tenant& holder = ftl.tenants[superblock.kept.tenant];
  if (holder.number == tenant.number || holder.wanted != kNone || superblock.use == Use::kRetired ||
      is_stray(tenant, superblock.set)) {
    return;
  }
  holder.wanted = number;
  holder.wanted_by = tenant.number;
  holder.wanted_is_free = superblock.use == Use::kFree;
  reconsider_victims(holder);
}

void count_strays(Log& ftl, Tenant& tenant) {
  tenant.strays = tenant.free_strays = tenant.returning_strays = 0;
  for (const auto set : upto<kMaxSets>(ftl.geometry.sets)) {
    if (!is_stray(tenant, set)) continue;
    const Holding& held = ftl.holdings[holding_at(tenant, set)];
    tenant.strays += held.superblocks;
    tenant.free_strays += held.free.length;
    tenant.returning_strays += held.returning;
  }
  give_up_wanted(tenant);
  reconsider_victims(tenant);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
