#include "hls/ftl/log/choice.hpp"

#include "hls/ftl/log/midas.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kSuperblocksPerStep = 48;

bool is_collectable(const Superblock& superblock) {
  return superblock.use == Use::kClosed && superblock.writing == 0;
}

bool lags(const Log& ftl, const VictimSearch& search, const LeastWorn& least) {
  return ftl.config.wear_spread != 0 && least.superblock != kNone &&
         search.most_erases - least.erases > ftl.config.wear_spread;
}

void choose_wear_set(const Log& ftl, Tenant& tenant) {
  VictimSearch& search = tenant.victims;
  if (!is_divided(ftl) || tenant.sets == 0) return;
  const Sets later_sets = tenant.sets & ~first_sets(search.wear_set + 1);
  search.wear_set =
      static_cast<std::uint32_t>(__builtin_ctzll(later_sets != 0 ? later_sets : tenant.sets));
}

void begin_choice(Log& ftl, Tenant& tenant) {
  VictimSearch& search = tenant.victims;
  choose_wear_set(ftl, tenant);
  search.best = search.in_needy_set = search.to_move = {};
  search.least_worn = search.neighbours = {};
  search.needy_set = search.suspect = search.to_vacate = kNone;
  search.most_erases = search.most_stale = 0;
  search.changed = search.repairs_due = false;
  std::uint32_t fewest = tenant.share.gc_below;
  for (const auto number : upto<kMaxSets>(ftl.geometry.sets)) {
    if (is_stray(tenant, number)) continue;
    const Holding& held = ftl.holdings[holding_at(tenant, number)];
    const std::uint32_t doubled = 2 * (held.free.length + held.returning) * tenant.share.sets;
    if (doubled >= fewest) continue;
    fewest = doubled;
    search.needy_set = number;
  }
}

// A move would mix a handle's pages with others, so the host first gets time to rewrite them: as
// long as even wear would take to use up the spread.
bool awaits_host(const Log& ftl, const Tenant& tenant, const SuperblockRecord& kept) {
  const std::uint64_t patience =
      ftl.config.wear_spread * static_cast<std::uint64_t>(tenant.usable_pages);
  return is_handle_group(kept.group) && writes_since(tenant, kept.opened_at) < patience;
}

// What a tenant gets from a neighbour lags from the start, and is catching up while it is in use.
// So it is not moved for its wear until its data has outlived twice the tenant's room.
bool is_catching_up(const Log& ftl, const Tenant& tenant, const SuperblockRecord& kept) {
  return is_divided(ftl) && ftl.partition.terms[tenant.number].isolation < Isolation::kDie &&
         writes_since(tenant, kept.opened_at) < 2 * static_cast<std::uint64_t>(tenant.usable_pages);
}

void consider_wear(const Log& ftl, Tenant& tenant, std::uint32_t number,
                   const Superblock& superblock) {
  VictimSearch& search = tenant.victims;
  const SuperblockRecord& kept = superblock.kept;
  if (search.wear_set != kNone && superblock.set != search.wear_set) return;
  if (kept.erases > search.most_erases) search.most_erases = kept.erases;
  if (kept.tenant == tenant.number) {
    if (is_collectable(superblock) && !awaits_host(ftl, tenant, kept) &&
        !is_catching_up(ftl, tenant, kept)) {
      search.least_worn.consider(number, kept.erases);
    }
  } else if (!is_stray(ftl.tenants[kept.tenant], superblock.set)) {
    search.neighbours.consider(number, kept.erases);
  }
}

void consider_move(Tenant& tenant, std::uint32_t number, const Superblock& superblock) {
  VictimSearch& search = tenant.victims;
  const std::uint64_t emptiness = kNone - superblock.valid;
  if (is_collectable(superblock) && emptiness > search.to_move.score)
    search.to_move = {number, emptiness};
  if (can_vacate(tenant, superblock)) search.to_vacate = number;
}

void consider(Log& ftl, Tenant& tenant, std::uint32_t number, bool forced) {
  VictimSearch& search = tenant.victims;
  const Superblock& superblock = ftl.superblocks[number];
  const SuperblockRecord& kept = superblock.kept;
  if (superblock.use != Use::kRetired) consider_wear(ftl, tenant, number, superblock);
  if (kept.tenant != tenant.number) return;
  if (must_move(tenant, number, superblock)) consider_move(tenant, number, superblock);
  if (!is_collectable(superblock)) return;
  const Members dead = ftl.sets[superblock.set].dead;
  if (kept.suspect != 0 || (kept.members & dead) != 0) search.suspect = number;
  const std::uint32_t stale = pages_in(ftl, kept.members) - superblock.valid;
  if (kept.group == kFirstGroup && stale > search.most_stale) search.most_stale = stale;
  const bool is_sized = kept.group < tenant.chain.sized;
  const bool is_over = is_sized && ftl.placement[group_at(tenant, kept.group)].closed >
                                       tenant.chain.superblocks[kept.group];
  const std::uint64_t score = victim_score(
      ftl.config.policy, {superblock.valid, pages_in(ftl, sound_members(ftl, superblock, dead)),
                          writes_since(tenant, kept.opened_at), is_sized, is_over, forced,
                          is_handle_group(kept.group), superblock.lived});
  if (score > search.best.score) search.best = {number, score};
  if (superblock.set == search.needy_set && score > search.in_needy_set.score) {
    search.in_needy_set = {number, score};
  }
}

void take_victim(Log& ftl, Tenant& tenant, std::uint32_t number, Errand errand) {
  Superblock& superblock = ftl.superblocks.edit(number);
  const SuperblockRecord& kept = superblock.kept;
  Collector& collector = tenant.collector;
  superblock.use = Use::kVictim;
  --ftl.placement.edit(group_at(tenant, kept.group)).closed;
  collector.victim = number;
  collector.cursor = 0;
  collector.owners_line = kNone;
  collector.members = kept.members;
  collector.errand = errand;
  collector.group = survivor_group(ftl.config.policy, tenant.chain, kept.group);
  // Parity counts as valid in the same share as the data.
  ftl.counters.victim_valid_pages +=
      divide(std::uint64_t{superblock.valid} * count_of(kept.members), count_of(kept.members) - 1);
  if (is_forced(tenant)) ftl.counters.forced_collections += count_of(kept.members);
}

// Repairs and moves of cold data may free nothing, so they get at most every other collection.
void decide(Log& ftl, Tenant& tenant) {
  VictimSearch& search = tenant.victims;
  const bool has_ordinary = is_behind(tenant) && search.best.superblock != kNone;
  const bool may_repair = !is_forced(tenant) && (!has_ordinary || search.last_was_ordinary);
  const bool may_move = wants_to_move(tenant) && (may_repair || tenant.empties);
  if (lags(ftl, search, search.neighbours)) ask_for(ftl, tenant, search.neighbours.superblock);
  search.repairs_due = search.repairs_due || search.suspect != kNone;
  if (search.suspect != kNone && may_repair) {
    search.last_was_ordinary = false;
    take_victim(ftl, tenant, search.suspect, Errand::kRepair);
  } else if (may_move && search.to_move.superblock != kNone) {
    search.last_was_ordinary = false;
    take_victim(ftl, tenant, search.to_move.superblock, Errand::kMove);
  } else if (may_move && search.to_vacate != kNone) {
    search.last_was_ordinary = false;
    vacate(ftl, tenant, search.to_vacate);
  } else if (!has_ordinary) {
    // A search that began for a repair says nothing of what GC would find once it is behind.
    search.found_nothing = is_behind(tenant) && !search.changed;
    search.found_no_move = !search.changed;
  } else if (lags(ftl, search, search.least_worn) && may_repair) {
    search.last_was_ordinary = false;
    ftl.counters.wear_moves += ftl.geometry.width;
    take_victim(ftl, tenant, search.least_worn.superblock, Errand::kOrdinary);
  } else {
    // With nowhere left to copy to, only the very emptiest may do.
    const bool helps_set =
        tenant.free_superblocks != 0 && search.in_needy_set.score > search.best.score / 4 * 3;
    const std::uint32_t number =
        helps_set ? search.in_needy_set.superblock : search.best.superblock;
    search.last_was_ordinary = true;
    if (!is_forced(tenant)) check_forecast(ftl, tenant, ftl.superblocks[number]);
    take_victim(ftl, tenant, number, Errand::kOrdinary);
  }
}

}  // namespace

void continue_choice(Log& ftl, Tenant& tenant) {
  VictimSearch& search = tenant.victims;
  if (search.next == 0) begin_choice(ftl, tenant);
  const bool forced = is_forced(tenant);
  const std::uint32_t count = fewer(kSuperblocksPerStep, ftl.geometry.superblocks - search.next);
  for (const auto turn : upto<kSuperblocksPerStep>(count))
    consider(ftl, tenant, search.next + turn, forced);
  search.next += count;
  if (search.next != ftl.geometry.superblocks) return;
  search.next = 0;
  decide(ftl, tenant);
}

void finish_victim(Log& ftl, Tenant& tenant) {
  const std::uint32_t number = tenant.collector.victim;
  Superblock& superblock = ftl.superblocks.edit(number);
  tenant.collector.victim = kNone;
  superblock.use = Use::kDraining;
  ++tenant.returning;
  if (is_stray(tenant, superblock.set)) ++tenant.returning_strays;
  ++ftl.holdings.edit(holding_at(tenant, superblock.set)).returning;
  erase_if_drained(ftl, number, superblock);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
