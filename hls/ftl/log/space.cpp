#include "hls/ftl/log/space.hpp"

#include "hls/ftl/log/handles.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kFreeCompared = 7;

// GC may draw on the reserve only when it has nowhere else to write.
std::uint32_t choose_set(const Log& ftl, std::uint32_t group) {
  const bool may_open = ftl.free_superblocks > kReserveSuperblocks ||
                        (is_gc_group(group) && ftl.placement[group].open == 0);
  const std::uint32_t sets = ftl.geometry.sets;
  std::uint32_t best = kNone;
  std::uint32_t least_load = kNone;
  for (const auto turn : upto<kMaxSets>(sets)) {
    const std::uint32_t number = ftl.next_set + turn - (ftl.next_set + turn < sets ? 0 : sets);
    const DieSet& set = ftl.sets[number];
    // An erase keeps a set about as long as three programs do.
    const std::uint32_t load = set.stripes + (set.erasing != kNone ? 3 : 0);
    const bool has_room =
        ftl.open[group * kMaxSets + number] != 0 || (may_open && !set.free.empty());
    if (has_room && load < least_load) {
      best = number;
      least_load = load;
    }
    if (least_load == 0) break;
  }
  return best;
}

// Of the first few that are free, GC's copies get the most worn, since they will lie there longest.
std::uint32_t take_free(Log& ftl, DieSet& set, bool most_worn) {
  std::uint32_t best = set.free.pop(ftl.superblock_links);
  for (const Turn turn : upto<kFreeCompared>(set.free.length)) {
    const std::uint32_t other = set.free.pop(ftl.superblock_links);
    const std::uint32_t erases = ftl.superblocks[other].kept.erases;
    const std::uint32_t best_erases = ftl.superblocks[best].kept.erases;
    const bool is_better = most_worn ? erases > best_erases : erases < best_erases;
    set.free.push(ftl.superblock_links, is_better ? best : other);
    if (is_better) best = other;
  }
  return best;
}

std::uint32_t unclaimed_pages(const Log& ftl, const SuperblockRecord& kept) {
  return (ftl.geometry.rows - kept.claimed) * ftl.geometry.data_units(kept.members);
}

// Returns the superblock plus one, or zero if dead dies have left too little of it.
std::uint32_t open_superblock(Log& ftl, DieSet& set, std::uint32_t group) {
  const std::uint32_t number = take_free(ftl, set, is_gc_group(group));
  Superblock& superblock = ftl.superblocks.edit(number);
  const Members members = superblock.usable & ~set.dead;
  const std::uint32_t lost = pages_in(ftl, superblock.usable) - pages_in(ftl, members);
  --ftl.free_superblocks;
  ftl.room -= lost;
  ftl.usable_pages -= lost;
  superblock.use = count_of(members) < 2 ? Use::kRetired : Use::kOpen;
  if (superblock.use == Use::kRetired) return 0;
  superblock.kept.opened_at = write_clock(ftl);
  superblock.kept.members = members;
  superblock.kept.group = static_cast<std::uint16_t>(group);
  PlacementGroup& placed = ftl.placement.edit(group);
  ++placed.open;
  placed.room += pages_in(ftl, members);
  return number + 1;
}

}  // namespace

void store_superblock(Log& ftl, std::uint32_t number, const Superblock& superblock) {
  ftl.memory.write(ftl.at.blocks + CardAddress{number} * sizeof(SuperblockRecord),
                   words_of(superblock.kept));
}

void make_free(Log& ftl, std::uint32_t number, Superblock& superblock) {
  DieSet& set = ftl.sets.edit(superblock.set);
  superblock.usable = sound_members(ftl, superblock, set.dead);
  const std::uint32_t pages = pages_in(ftl, superblock.usable);
  superblock.use = pages == 0 ? Use::kRetired : Use::kFree;
  if (pages == 0) return;
  set.free.push(ftl.superblock_links, number);
  ++ftl.free_superblocks;
  ftl.room += pages;
  ftl.usable_pages += pages;
  ftl.blocked_groups = 0;
}

// An open superblock goes on after the rows that were claimed, which a cut may have spoilt.
void adopt_superblock(Log& ftl, std::uint32_t number, const SuperblockRecord& record) {
  Superblock& superblock = ftl.superblocks.replace(number);
  superblock = {record, record.opened_at};
  superblock.set = static_cast<std::uint8_t>(ftl.geometry.by_sets.split(number).remainder);
  ftl.erases += record.erases;
  if (record.members == 0) return make_free(ftl, number, superblock);
  ftl.usable_pages += pages_in(ftl, record.members);
  if (record.claimed == ftl.geometry.rows) {
    superblock.use = Use::kClosed;
    ++ftl.placement.edit(record.group).closed;
    return;
  }
  const bool in_use = is_handle_group(record.group)
                          ? use_handle(ftl, handle_of_group(record.group)) == record.group
                          : record.group != kHotGroup && record.group <= ftl.chain.last;
  PlacementGroup& group = ftl.placement.edit(record.group);
  superblock.use = Use::kOpen;
  ++group.open;
  group.room += unclaimed_pages(ftl, record);
  ftl.room += unclaimed_pages(ftl, record);
  std::uint32_t& open = ftl.open.edit(record.group * kMaxSets + superblock.set);
  const bool is_sound = (record.members & ftl.sets[superblock.set].dead) == 0;
  if (open != 0 || !in_use || !is_sound) return close_superblock(ftl, number, superblock);
  open = number + 1;
}

void close_superblock(Log& ftl, std::uint32_t number, Superblock& superblock) {
  SuperblockRecord& kept = superblock.kept;
  const std::uint32_t unclaimed = unclaimed_pages(ftl, kept);
  ftl.room -= unclaimed;
  kept.claimed = ftl.geometry.rows;
  superblock.use = Use::kClosed;
  superblock.closed_at = write_clock(ftl);
  store_superblock(ftl, number, superblock);
  std::uint32_t& open = ftl.open.edit(kept.group * kMaxSets + superblock.set);
  if (open == number + 1) open = 0;
  PlacementGroup& group = ftl.placement.edit(kept.group);
  group.room -= unclaimed;
  --group.open;
  ++group.closed;
  reconsider_victims(ftl);
}

void close_group(Log& ftl, std::uint32_t group) {
  ftl.leaving_groups &= ~bit(group);
  for (const auto set : upto<kMaxSets>(ftl.geometry.sets)) {
    const std::uint32_t open = ftl.open[group * kMaxSets + set];
    if (open != 0) close_superblock(ftl, open - 1, ftl.superblocks.edit(open - 1));
  }
}

Stripe claim_row(Log& ftl, std::uint32_t group) {
  const std::uint32_t chosen = choose_set(ftl, group);
  if (chosen == kNone) {
    ftl.blocked_groups |= bit(group);
    return {};
  }
  ftl.next_set = chosen + 1 == ftl.geometry.sets ? 0 : chosen + 1;
  DieSet& set = ftl.sets.edit(chosen);
  std::uint32_t& open = ftl.open.edit(group * kMaxSets + chosen);
  if (open == 0) open = open_superblock(ftl, set, group);
  if (open == 0) return {};
  const std::uint32_t number = open - 1;
  Superblock& superblock = ftl.superblocks.edit(number);
  SuperblockRecord& kept = superblock.kept;
  const std::uint32_t row = kept.claimed++;
  ftl.room -= ftl.geometry.data_units(kept.members);
  ftl.placement.edit(group).room -= ftl.geometry.data_units(kept.members);
  ++superblock.writing;
  ++set.stripes;
  if (kept.claimed == ftl.geometry.rows) {
    close_superblock(ftl, number, superblock);
  } else {
    store_superblock(ftl, number, superblock);
  }
  const std::uint32_t parity = ftl.geometry.parity_member(number, row, kept.members);
  return {number, chosen, row, kept.erases, parity, group, 0, kept.members, false};
}

void end_stripe(Log& ftl, const Stripe& stripe) {
  Superblock& superblock = ftl.superblocks.edit(stripe.superblock);
  DieSet& set = ftl.sets.edit(stripe.set);
  --superblock.writing;
  --set.stripes;
  if (superblock.kept.suspect != 0 || (stripe.members & set.dead) != 0) {
    ftl.victims.repairs_due = true;
  }
  reconsider_victims(ftl);
}

void invalidate(Log& ftl, std::uint32_t number, Superblock& superblock) {
  --superblock.valid;
  --ftl.valid_pages;
  reconsider_victims(ftl);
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
  ftl.reclaimed -= pages_in(ftl, kept.members);
  ftl.usable_pages -= pages_in(ftl, kept.members);
  --ftl.returning;
  --ftl.sets.edit(superblock.set).returning;
  ++ftl.erases;
  kept = {0, kept.erases + 1, 0, kept.bad, kept.factory_bad, 0, 0, 0};
  store_superblock(ftl, number, superblock);
  make_free(ftl, number, superblock);
  reconsider_victims(ftl);
}

void set_level(Log& ftl) {
  const std::uint32_t groups =
      ftl.chain.last + (ftl.chain.has_hot ? 1 : 0) + count_of(ftl.handle_groups);
  ftl.level =
      std::int64_t{level_for(ftl.config, ftl.geometry, groups)} * ftl.geometry.superblock_data;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
