#include "hls/ftl/log/space.hpp"

#include "hls/ftl/log/handles.hpp"
#include "hls/ftl/log/handover.hpp"
#include "hls/ftl/log/swaps.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kFreeCompared = 7;

// The least busy set where the group has an open superblock, or may open one.
std::uint32_t least_busy(const Log& ftl, const Tenant& tenant, std::uint32_t group, Sets may_open) {
  const std::uint32_t sets = ftl.geometry.sets;
  const Sets held = tenant.strays == 0 ? tenant.sets : ~Sets{0};
  std::uint32_t best = kNone;
  std::uint32_t least_load = kNone;
  for (const auto turn : upto<kMaxSets>(sets)) {
    const std::uint32_t number =
        tenant.next_set + turn - (tenant.next_set + turn < sets ? 0 : sets);
    if (!has_set(held, number)) continue;
    const DieSet& set = ftl.sets[number];
    // An erase keeps a set about as long as three programs do.
    const std::uint32_t load = set.stripes + (set.erasing != kNone ? 3 : 0);
    if (load >= least_load) continue;
    if (ftl.open[open_at(tenant, group, number)] != 0 ||
        (has_set(may_open, number) && !ftl.holdings[holding_at(tenant, number)].free.empty())) {
      best = number;
      least_load = load;
    }
    if (least_load == 0) break;
  }
  return best;
}

// GC may draw on the reserve only when it has nowhere else to write. A stray is opened as a last
// resort, so that no tenant ever waits for another.
std::uint32_t choose_set(const Log& ftl, const Tenant& tenant, std::uint32_t group) {
  const bool may_open = tenant.free_superblocks > kReserveSuperblocks ||
                        (is_gc_group(group) && ftl.placement[group_at(tenant, group)].open == 0);
  const std::uint32_t best = least_busy(ftl, tenant, group, may_open ? tenant.sets : 0);
  if (best != kNone || !may_open || tenant.free_strays == 0) return best;
  return least_busy(ftl, tenant, group, ~Sets{0});
}

std::uint32_t unclaimed_pages(const Log& ftl, const SuperblockRecord& kept) {
  return (ftl.geometry.rows - kept.claimed) * ftl.geometry.data_units(kept.members);
}

// Returns the superblock plus one, or zero if dead dies have left too little of it. GC's copies get
// a worn one, since they will lie there longest.
std::uint32_t open_superblock(Log& ftl, Tenant& tenant, std::uint32_t set, Members dead,
                              std::uint32_t group) {
  const std::uint32_t number =
      take_free(ftl, ftl.holdings.edit(holding_at(tenant, set)).free, is_gc_group(group));
  Superblock& superblock = ftl.superblocks.edit(number);
  const Members members = superblock.usable & ~dead;
  leave_free(ftl, tenant, superblock);
  if (number == tenant.wanted) give_up_wanted(tenant);
  superblock.use = count_of(members) < 2 ? Use::kRetired : Use::kOpen;
  if (superblock.use == Use::kRetired) return 0;
  ++tenant.written_superblocks;
  tenant.room += pages_in(ftl, members);
  tenant.usable_pages += pages_in(ftl, members);
  superblock.kept.opened_at = tenant.clock;
  superblock.kept.members = members;
  superblock.lived = 0;
  superblock.kept.group = static_cast<std::uint8_t>(group);
  PlacementGroup& placed = ftl.placement.edit(group_at(tenant, group));
  ++placed.open;
  placed.room += pages_in(ftl, members);
  return number + 1;
}

// Only the whole drive's count of writes is kept, so a tenant's goes on from its newest superblock.
void catch_up_with(Tenant& tenant, std::uint64_t time) {
  const std::uint64_t ahead = time - tenant.clock;
  if (ahead >> 63U != 0) return;
  tenant.clock += ahead;
  tenant.epoch.ends += ahead;
}

}  // namespace

void store_superblock(Log& ftl, std::uint32_t number, const Superblock& superblock) {
  ftl.memory.write(ftl.at.blocks + CardAddress{number} * sizeof(SuperblockRecord),
                   words_of(superblock.kept));
}

std::uint32_t take_free(Log& ftl, Queue& free, bool most_worn) {
  std::uint32_t best = free.pop(ftl.superblock_links);
  for (const Turn turn : upto<kFreeCompared>(free.length)) {
    const std::uint32_t other = free.pop(ftl.superblock_links);
    const std::uint32_t erases = ftl.superblocks[other].kept.erases;
    const std::uint32_t best_erases = ftl.superblocks[best].kept.erases;
    const bool is_better = most_worn ? erases > best_erases : erases < best_erases;
    free.push(ftl.superblock_links, is_better ? best : other);
    if (is_better) best = other;
  }
  return best;
}

void make_free(Log& ftl, std::uint32_t number, Superblock& superblock) {
  Tenant& tenant = ftl.tenants[superblock.kept.tenant];
  superblock.usable = sound_members(ftl, superblock, ftl.sets[superblock.set].dead);
  const std::uint32_t pages = pages_in(ftl, superblock.usable);
  superblock.use = pages == 0 ? Use::kRetired : Use::kFree;
  if (pages == 0 && number == tenant.wanted) give_up_wanted(tenant);
  if (pages == 0) return;
  ftl.holdings.edit(holding_at(tenant, superblock.set)).free.push(ftl.superblock_links, number);
  ++tenant.free_superblocks;
  if (is_stray(tenant, superblock.set)) ++tenant.free_strays;
  if (number == tenant.wanted) tenant.wanted_is_free = true;
  tenant.room += pages;
  tenant.usable_pages += pages;
  tenant.blocked_groups = 0;
}

void leave_free(Log& ftl, Tenant& tenant, const Superblock& superblock) {
  --tenant.free_superblocks;
  if (is_stray(tenant, superblock.set)) --tenant.free_strays;
  tenant.room -= pages_in(ftl, superblock.usable);
  tenant.usable_pages -= pages_in(ftl, superblock.usable);
}

void add_to_holding(Log& ftl, const Superblock& superblock) {
  Tenant& tenant = ftl.tenants[superblock.kept.tenant];
  ++ftl.holdings.edit(holding_at(tenant, superblock.set)).superblocks;
  ++tenant.superblocks;
  if (is_stray(tenant, superblock.set)) ++tenant.strays;
}

// An open superblock goes on after the rows that were claimed, which a cut may have spoilt. The
// commons inherits from a tenant that has gone.
void adopt_superblock(Log& ftl, std::uint32_t number, const SuperblockRecord& record,
                      std::uint32_t valid) {
  Superblock& superblock = ftl.superblocks.replace(number);
  superblock = {as_grouped(record, ftl.geometry.along), record.opened_at};
  SuperblockRecord& kept = superblock.kept;
  if (kept.tenant >= ftl.tenant_count || ftl.tenants[kept.tenant].share.pages == 0) kept.tenant = 0;
  if (kept.tenant != record.tenant || kept.along != record.along)
    store_superblock(ftl, number, superblock);
  Tenant& tenant = ftl.tenants[kept.tenant];
  superblock.set = static_cast<std::uint8_t>(ftl.geometry.by_sets.split(number).remainder);
  ftl.erases += record.erases;
  DieSet& set = ftl.sets.edit(superblock.set);
  set.erases += record.erases;
  add_to_holding(ftl, superblock);
  if (kept.members == 0) return make_free(ftl, number, superblock);
  if (record.suspect != 0 || (record.members & set.dead) != 0) tenant.victims.repairs_due = true;
  if (is_divided(ftl)) catch_up_with(tenant, record.opened_at);
  add_valid(ftl, superblock, valid);
  ++tenant.written_superblocks;
  tenant.usable_pages += pages_in(ftl, record.members);
  if (record.claimed == ftl.geometry.rows) {
    superblock.use = Use::kClosed;
    ++ftl.placement.edit(group_at(tenant, record.group)).closed;
    return;
  }
  const bool in_use = is_handle_group(record.group)
                          ? use_handle(ftl, tenant, handle_of_group(record.group)) == record.group
                          : record.group != kHotGroup && record.group <= tenant.chain.last;
  PlacementGroup& group = ftl.placement.edit(group_at(tenant, record.group));
  superblock.use = Use::kOpen;
  ++group.open;
  group.room += unclaimed_pages(ftl, record);
  tenant.room += unclaimed_pages(ftl, record);
  std::uint32_t& open = ftl.open.edit(open_at(tenant, record.group, superblock.set));
  const bool is_sound = (record.members & set.dead) == 0;
  if (open != 0 || !in_use || !is_sound) return close_superblock(ftl, number, superblock);
  open = number + 1;
}

void close_superblock(Log& ftl, std::uint32_t number, Superblock& superblock) {
  SuperblockRecord& kept = superblock.kept;
  Tenant& tenant = ftl.tenants[kept.tenant];
  const std::uint32_t unclaimed = unclaimed_pages(ftl, kept);
  tenant.room -= unclaimed;
  kept.claimed = ftl.geometry.rows;
  superblock.use = Use::kClosed;
  superblock.closed_at = tenant.clock;
  store_superblock(ftl, number, superblock);
  std::uint32_t& open = ftl.open.edit(open_at(tenant, kept.group, superblock.set));
  if (open == number + 1) open = 0;
  PlacementGroup& group = ftl.placement.edit(group_at(tenant, kept.group));
  group.room -= unclaimed;
  --group.open;
  ++group.closed;
  reconsider_victims(tenant);
}

void close_group(Log& ftl, Tenant& tenant, std::uint32_t group) {
  tenant.leaving_groups &= ~bit(group);
  for (const auto set : upto<kMaxSets>(ftl.geometry.sets)) {
    const std::uint32_t open = ftl.open[open_at(tenant, group, set)];
    if (open != 0) close_superblock(ftl, open - 1, ftl.superblocks.edit(open - 1));
  }
}

Stripe claim_row(Log& ftl, Tenant& tenant, std::uint32_t group) {
  const std::uint32_t chosen = choose_set(ftl, tenant, group);
  if (chosen == kNone) {
    tenant.blocked_groups |= bit(group);
    return {};
  }
  tenant.next_set = chosen + 1 == ftl.geometry.sets ? 0 : chosen + 1;
  DieSet& set = ftl.sets.edit(chosen);
  std::uint32_t& open = ftl.open.edit(open_at(tenant, group, chosen));
  if (open == 0) open = open_superblock(ftl, tenant, chosen, set.dead, group);
  if (open == 0) return {};
  const std::uint32_t number = open - 1;
  Superblock& superblock = ftl.superblocks.edit(number);
  SuperblockRecord& kept = superblock.kept;
  const std::uint32_t row = kept.claimed++;
  tenant.room -= ftl.geometry.data_units(kept.members);
  ftl.placement.edit(group_at(tenant, group)).room -= ftl.geometry.data_units(kept.members);
  ++superblock.writing;
  ++set.stripes;
  if (kept.claimed == ftl.geometry.rows) {
    close_superblock(ftl, number, superblock);
  } else {
    store_superblock(ftl, number, superblock);
  }
  const std::uint32_t parity = ftl.geometry.parity_member(number, row, kept.members);
  return {number, chosen, row, kept.erases, parity, group, 0, kept.members, false, kept.tenant};
}

void end_stripe(Log& ftl, const Stripe& stripe) {
  Superblock& superblock = ftl.superblocks.edit(stripe.superblock);
  DieSet& set = ftl.sets.edit(stripe.set);
  Tenant& tenant = ftl.tenants[stripe.tenant];
  --superblock.writing;
  --set.stripes;
  if (superblock.kept.suspect != 0 || (stripe.members & set.dead) != 0) {
    tenant.victims.repairs_due = true;
  }
  reconsider_victims(tenant);
}

void invalidate(Log& ftl, std::uint32_t number, Superblock& superblock) {
  Tenant& tenant = ftl.tenants[superblock.kept.tenant];
  --superblock.valid;
  superblock.lived += writes_since(tenant, superblock.kept.opened_at);
  --tenant.valid_pages;
  reconsider_victims(tenant);
  erase_if_drained(ftl, number, superblock);
}

// Every entry of the map that named it has changed, and must land before the erase begins.
void erase_if_drained(Log& ftl, std::uint32_t number, Superblock& superblock) {
  if (superblock.use != Use::kDraining || superblock.valid != 0 || superblock.readers != 0) return;
  superblock.use = Use::kErasing;
  confirm(ftl, MemoryFor::kClaim, number);
}

// Until this record lands it counts as closed and empty, so after a cut it is erased again.
void finish_erase(Log& ftl, std::uint32_t number) {
  Superblock& superblock = ftl.superblocks.edit(number);
  SuperblockRecord& kept = superblock.kept;
  Tenant& tenant = ftl.tenants[kept.tenant];
  tenant.reclaimed -= pages_in(ftl, kept.members);
  tenant.usable_pages -= pages_in(ftl, kept.members);
  --tenant.returning;
  --tenant.written_superblocks;
  if (is_stray(tenant, superblock.set)) --tenant.returning_strays;
  --ftl.holdings.edit(holding_at(tenant, superblock.set)).returning;
  note_erase(ftl, ftl.sets.edit(superblock.set));
  kept = {0, kept.erases + 1, 0, kept.bad, kept.factory_bad, 0, 0, kept.tenant, 0, kept.along};
  store_superblock(ftl, number, superblock);
  make_free(ftl, number, superblock);
  reconsider_victims(tenant);
}

void set_level(Log& ftl, Tenant& tenant) {
  const std::uint32_t groups =
      tenant.chain.last + (tenant.chain.has_hot ? 1 : 0) + count_of(tenant.handle_groups);
  tenant.level = std::int64_t{level_for(tenant.share, groups)} * ftl.geometry.superblock_data;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
