#include "hls/ftl/log/choice.hpp"

#include "hls/ftl/log/midas.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kSuperblocksPerStep = 48;

void begin_choice(Log& ftl) {
  VictimSearch& search = ftl.victims;
  search.best = search.in_needy_set = {};
  search.needy_set = search.suspect = search.least_worn = search.least_erases = kNone;
  search.most_erases = 0;
  search.changed = search.repairs_due = false;
  std::uint32_t fewest = ftl.config.gc_below_blocks;
  for (const auto number : upto<kMaxSets>(ftl.geometry.sets)) {
    const DieSet& set = ftl.sets[number];
    const std::uint32_t doubled = 2 * (set.free.length + set.returning) * ftl.geometry.sets;
    if (doubled >= fewest) continue;
    fewest = doubled;
    search.needy_set = number;
  }
}

void consider(Log& ftl, std::uint32_t number, bool forced) {
  VictimSearch& search = ftl.victims;
  const Superblock& superblock = ftl.superblocks[number];
  const SuperblockRecord& kept = superblock.kept;
  if (superblock.use == Use::kRetired) return;
  if (kept.erases > search.most_erases) search.most_erases = kept.erases;
  if (superblock.use != Use::kClosed || superblock.writing != 0) return;
  const Members dead = ftl.sets[superblock.set].dead;
  if (kept.suspect != 0 || (kept.members & dead) != 0) search.suspect = number;
  if (kept.erases < search.least_erases) {
    search.least_erases = kept.erases;
    search.least_worn = number;
  }
  const bool is_sized = kept.group < ftl.chain.sized;
  const bool is_over =
      is_sized && ftl.placement[kept.group].closed > ftl.chain.superblocks[kept.group];
  const std::uint64_t score = victim_score(
      ftl.config.policy, {superblock.valid, pages_in(ftl, sound_members(ftl, superblock, dead)),
                          writes_since(ftl, kept.opened_at), is_sized, is_over, forced});
  if (score > search.best.score) search.best = {number, score};
  if (superblock.set == search.needy_set && score > search.in_needy_set.score) {
    search.in_needy_set = {number, score};
  }
}

void take_victim(Log& ftl, std::uint32_t number, bool is_repair) {
  Superblock& superblock = ftl.superblocks.edit(number);
  const SuperblockRecord& kept = superblock.kept;
  Collector& collector = ftl.collector;
  superblock.use = Use::kVictim;
  --ftl.placement.edit(kept.group).closed;
  collector.victim = number;
  collector.cursor = 0;
  collector.owners_line = kNone;
  collector.members = kept.members;
  collector.is_repair = is_repair;
  collector.group = survivor_group(ftl.config.policy, ftl.chain, kept.group);
  // Parity counts as valid in the same share as the data.
  ftl.counters.victim_valid_pages +=
      divide(std::uint64_t{superblock.valid} * count_of(kept.members), count_of(kept.members) - 1);
  if (is_forced(ftl)) ftl.counters.forced_collections += count_of(kept.members);
}

// Repairs and moves of cold data may free nothing, so they get at most every other collection.
void decide(Log& ftl) {
  VictimSearch& search = ftl.victims;
  const bool has_ordinary = is_behind(ftl) && search.best.superblock != kNone;
  const bool may_repair = !is_forced(ftl) && (!has_ordinary || search.last_was_ordinary);
  const bool is_uneven = ftl.config.wear_spread != 0 && search.least_worn != kNone &&
                         search.most_erases - search.least_erases > ftl.config.wear_spread;
  search.repairs_due = search.repairs_due || search.suspect != kNone;
  if (search.suspect != kNone && may_repair) {
    search.last_was_ordinary = false;
    take_victim(ftl, search.suspect, true);
  } else if (!has_ordinary) {
    // A search that began for a repair says nothing of what GC would find once it is behind.
    search.found_nothing = is_behind(ftl) && !search.changed;
  } else if (is_uneven && may_repair) {
    search.last_was_ordinary = false;
    ftl.counters.wear_moves += ftl.geometry.width;
    take_victim(ftl, search.least_worn, false);
  } else {
    const bool helps_set = search.in_needy_set.score > search.best.score / 4 * 3;
    const std::uint32_t number =
        helps_set ? search.in_needy_set.superblock : search.best.superblock;
    search.last_was_ordinary = true;
    if (!is_forced(ftl)) check_forecast(ftl, ftl.superblocks[number]);
    take_victim(ftl, number, false);
  }
}

}  // namespace

void continue_choice(Log& ftl) {
  VictimSearch& search = ftl.victims;
  if (search.next == 0) begin_choice(ftl);
  const bool forced = is_forced(ftl);
  const std::uint32_t count = fewer(kSuperblocksPerStep, ftl.geometry.superblocks - search.next);
  for (const auto turn : upto<kSuperblocksPerStep>(count))
    consider(ftl, search.next + turn, forced);
  search.next += count;
  if (search.next != ftl.geometry.superblocks) return;
  search.next = 0;
  decide(ftl);
}

void finish_victim(Log& ftl) {
  const std::uint32_t number = ftl.collector.victim;
  Superblock& superblock = ftl.superblocks.edit(number);
  ftl.collector.victim = kNone;
  superblock.use = Use::kDraining;
  ++ftl.returning;
  ++ftl.sets.edit(superblock.set).returning;
  erase_if_drained(ftl, number, superblock);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
