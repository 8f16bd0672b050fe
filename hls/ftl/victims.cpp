#include "hls/ftl/victims.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/gc.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/window.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kBlocksScoredPerStep = 64;

bool is_wanting(const Ftl& ftl, const Plane& plane) {
  return (plane.short_of_space || plane.failing_blocks != 0) && !plane.gc.no_victim &&
         plane.gc.phase == GcPhase::kIdle && (!plane.gc.awaits_window || is_forced(ftl, plane));
}

// The turn goes to the plane with the least space, among those not catching up on their flushes.
bool has_turn(const Ftl& ftl, const Plane& plane) {
  const SpaceView space{plane.free_blocks, ftl.config.gc_below_blocks};
  const Group& group = ftl.groups[plane.group];
  const std::uint32_t busy = group.collecting | group.searching;
  if (count_of(busy) >= collections_at_once(ftl.config.policy, space)) return false;
  for (const auto i : each(first_members(ftl.striping.width) & ~busy & ~plane.group_bit)) {
    const Plane& other = ftl.planes[plane.group * ftl.striping.width + i];
    if (other.free_blocks < plane.free_blocks && other.owed_flush_ops == 0 &&
        is_wanting(ftl, other)) {
      return false;
    }
  }
  return true;
}

std::uint32_t most_valid_to_take(const Ftl& ftl, const Plane& plane) {
  // After a power cut the reserve may be gone, and then there is a block with nothing to copy. A
  // failed erase takes it too.
  if (plane.free_blocks == 0) return room_for_copies(ftl, plane);
  return is_forced(ftl, plane) ? ftl.config.pages_per_block - 1
                               : most_valid_worth_collecting(ftl.config);
}

// A search begins with no program under way, and none starts during it. So a block that has been
// opened, and is not open now, is closed.
void score_blocks(Ftl& ftl, const Plane& plane) {
  Search& found = ftl.search;
  const std::uint32_t most_valid = most_valid_to_take(ftl, plane);
  const auto slice = upto<kBlocksScoredPerStep>(ftl.config.blocks_per_plane - found.next_block);
  for (const auto turn : slice) {
#pragma HLS PIPELINE II = 1
    const auto id = BlockId(found.next_block + turn);
    const Block& block = block_at(ftl, plane.id, id);
    if (block.erase_count > found.most_erases) found.most_erases = block.erase_count;
    if (block.opened == 0 || id == plane.open[0] || id == plane.open[1]) continue;
    if (block.state != BlockState::kGood) {
      // Emptying it takes space and frees none, so that waits while space is short.
      if (block.valid == 0 || !is_forced(ftl, plane)) found.failing = id;
      continue;
    }
    if (block.erase_count < found.least_erases) {
      found.least_erases = block.erase_count;
      found.least_worn = id;
    }
    if (block.valid > most_valid) continue;
    const BlockView view{block.valid, ftl.config.pages_per_block, block.erase_count,
                         ftl.sequence - block.opened};
    const std::uint64_t score = victim_score(ftl.config.policy, view);
    if (found.best == kNoBlock || score > found.best_score) {
      found.best = id;
      found.best_score = score;
    }
  }
  found.next_block += slice.limit;
}

// Data that is never rewritten keeps its block from wearing. Moving it frees no space, so at most
// every other collection does, and none while space is short.
bool should_level(const Ftl& ftl, const Plane& plane) {
  const Search& found = ftl.search;
  return ftl.config.wear_spread != 0 && !is_forced(ftl, plane) && !plane.gc.levelled_last &&
         found.least_worn != kNoBlock &&
         found.most_erases - found.least_erases > ftl.config.wear_spread &&
         fits_window(ftl, plane, block_at(ftl, plane.id, found.least_worn).valid);
}

void wait_for_window(Ftl& ftl, Plane& plane) {
  plane.gc.awaits_window = true;
  ftl.window.wake_at = earlier(ftl.window.wake_at, next_opening(ftl));
}

void take_victim(Ftl& ftl, Plane& plane) {
  const Search& found = ftl.search;
  const bool retires = found.failing != kNoBlock;
  if (!retires && (found.best == kNoBlock || !plane.short_of_space)) {
    if (plane.free_blocks == 0 && plane.gc.no_victim) turn_read_only(ftl, ReadOnly::kOutOfSpares);
    return;
  }
  plane.gc.no_victim = false;
  const bool level = !retires && should_level(ftl, plane);
  BlockId victim = level ? found.least_worn : found.best;
  if (retires) victim = found.failing;
  const std::uint32_t valid = block_at(ftl, plane.id, victim).valid;
  if (!fits_window(ftl, plane, valid)) return wait_for_window(ftl, plane);
  plane.gc.levelled_last = level;
  if (level) ++ftl.counters.wear_moves;
  begin_collection(ftl, plane, victim, valid);
}

}  // namespace

bool may_start_collection(const Ftl& ftl, const Plane& plane) {
  if (!is_wanting(ftl, plane) || is_read_only(ftl)) return false;
  return !ftl.traits.rotates || is_forced(ftl, plane) || has_turn(ftl, plane);
}

void begin_search(Ftl& ftl, Plane& plane) {
  if (!fits_window(ftl, plane, 0)) {
    wait_for_window(ftl, plane);
    return schedule_group(ftl, plane.group);  // it does its other work, and the turn passes on
  }
  plane.gc.phase = GcPhase::kSearch;
  plane.gc.no_victim = true;
  ftl.groups.edit(plane.group).searching |= plane.group_bit;
  ftl.search.planes.push(on_wire(plane.id));
  if (!plane.host_reads.empty()) ftl.planes_to_schedule.mark(raw(plane.id));
}

void continue_search(Ftl& ftl) {
  Search& search = ftl.search;
  Plane& plane = ftl.planes.edit(search.planes.front());
  if (search.next_block != ftl.config.blocks_per_plane) return score_blocks(ftl, plane);
  plane.gc.phase = GcPhase::kIdle;
  ftl.groups.edit(plane.group).searching &= ~plane.group_bit;
  if (!is_read_only(ftl)) take_victim(ftl, plane);
  if (is_collecting(plane)) {
    ftl.planes_to_schedule.mark(raw(plane.id));
  } else {
    schedule_group(ftl, plane.group);  // the turn passes on
    if (ftl.traits.blocks_channel) ftl.channels_to_schedule.mark(plane.channel);
  }
  search.planes.drop();
  search.next_block = search.most_erases = 0;
  search.best = search.failing = search.least_worn = kNoBlock;
  search.least_erases = kNone;
}

}  // namespace ftl
}  // namespace omniflash
