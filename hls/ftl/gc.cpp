#include "hls/ftl/gc.hpp"

#include "hls/common/memory.hpp"
#include "hls/ftl/blocks.hpp"
#include "hls/ftl/checkpoint.hpp"
#include "hls/ftl/flush.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/repair.hpp"
#include "hls/ftl/window.hpp"

namespace omniflash {
namespace ftl {
namespace {

struct Survey {
  BlockId best = kNoBlock;
  std::uint64_t best_score = 0;
  BlockId failing = kNoBlock;
  BlockId least_worn = kNoBlock;
  std::uint32_t least_erases = kNone;
  std::uint32_t most_erases = 0;
};

bool is_wanting(const Ftl& ftl, const Plane& plane) {
  return (plane.short_of_space || plane.failing_blocks != 0) && !plane.gc.no_victim &&
         !is_collecting(plane) && (!plane.gc.awaits_window || is_forced(ftl, plane));
}

// The turn goes to the plane with the least space, among those not catching up on their flushes.
bool has_turn(const Ftl& ftl, const Plane& plane) {
  const SpaceView space{plane.free_blocks, ftl.config.gc_below_blocks};
  if (ftl.groups[plane.group].collecting >= collections_at_once(ftl.config.policy, space))
    return false;
  for (std::uint32_t i = 0; i < ftl.striping.width; ++i) {
    const Plane& other = ftl.planes[plane.group * ftl.striping.width + i];
    if (other.free_blocks < plane.free_blocks && other.owed_flush_ops == 0 &&
        is_wanting(ftl, other)) {
      return false;
    }
  }
  return true;
}

// A block that is open, or whose last page is on its way, is not looked at.
bool is_closed(const Ftl& ftl, const Plane& plane, BlockId id, const Block& block) {
  if (block.opened == 0 || id == plane.open[0] || id == plane.open[1]) return false;
  for (const PageRegister& reg : plane.reg) {
    if (reg.use >= RegisterUse::kLoading && block_of(ftl, reg.page) == id) return false;
  }
  return true;
}

// How many pages GC can still copy without opening a block.
std::uint32_t room_for_copies(const Ftl& ftl, PlaneId id) {
  const BlockId open = ftl.plane(id).open[raw(Writer::kGc)];
  return open == kNoBlock ? 0 : ftl.config.pages_per_block - block_at(ftl, id, open).claimed;
}

Survey survey(const Ftl& ftl, PlaneId id) {
  const Plane& plane = ftl.plane(id);
  const std::uint32_t pages = ftl.config.pages_per_block;
  std::uint32_t most_valid = most_valid_worth_collecting(ftl.config);
  if (is_forced(ftl, plane)) most_valid = pages - 1;
  // After a power cut the reserve may be gone, and then there is a block with nothing to copy. A
  // failed erase takes it too.
  if (plane.free_blocks == 0) most_valid = room_for_copies(ftl, id);
  Survey found;
  for (std::uint32_t number = 0; number < ftl.config.blocks_per_plane; ++number) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT max = kMaxBlocks
    const Block& block = block_at(ftl, id, BlockId(number));
    if (block.erase_count > found.most_erases) found.most_erases = block.erase_count;
    if (!is_closed(ftl, plane, BlockId(number), block)) continue;
    if (block.state != BlockState::kGood) {
      // Emptying it takes space and frees none, so that waits while space is short.
      if (block.valid == 0 || !is_forced(ftl, plane)) found.failing = BlockId(number);
      continue;
    }
    if (block.erase_count < found.least_erases) {
      found.least_erases = block.erase_count;
      found.least_worn = BlockId(number);
    }
    if (block.valid > most_valid) continue;
    const std::uint64_t age = ftl.tables.header->sequence - block.opened;
    const std::uint64_t score =
        victim_score(ftl.config.policy, {block.valid, pages, block.erase_count, age});
    if (found.best == kNoBlock || score > found.best_score) {
      found.best = BlockId(number);
      found.best_score = score;
    }
  }
  return found;
}

// Data that is never rewritten keeps its block from wearing. Moving it frees no space, so at most
// every other collection does, and none while space is short.
bool should_level(const Ftl& ftl, const Plane& plane, const Survey& found) {
  return ftl.config.wear_spread != 0 && !is_forced(ftl, plane) && !plane.gc.levelled_last &&
         found.least_worn != kNoBlock &&
         found.most_erases - found.least_erases > ftl.config.wear_spread;
}

// Returns false, since no collection has started.
bool wait_for_window(Ftl& ftl, PlaneId id) {
  Plane& plane = ftl.plane(id);
  plane.gc.awaits_window = true;
  ftl.window.wake_at = next_opening(ftl);
  schedule_group(ftl, plane.group);  // it does its other work, and the turn passes on
  return false;
}

void end_collection(Ftl& ftl, Plane& plane) {
  plane.gc.phase = GcPhase::kIdle;
  plane.owed_flush_ops = plane.flush_reads.length + plane.programs.length;
  --ftl.groups[plane.group].collecting;
  schedule_group(ftl, plane.group);
  ftl.flush_may_start = true;
}

// Failed programs can use up the room that the victim's pages were to have.
void stop_unless_able(Ftl& ftl, PlaneId id) {
  Plane& plane = ftl.plane(id);
  if (plane.free_blocks == 0 && room_for_copies(ftl, id) == 0 &&
      block_at(ftl, id, plane.gc.victim).valid != 0) {
    turn_read_only(ftl, ReadOnly::kOutOfSpares);
  }
  if (is_read_only(ftl)) end_collection(ftl, plane);
}

void follow_copy(Ftl& ftl, PlaneId id, PhysicalPage source, PhysicalPage target) {
  const MemberId member = owner_of(ftl, id, source);
  if (member == kNoMember) return;  // a flush or a trim overtook the copy
  invalidate(ftl, id, source);
  make_valid(ftl, id, target, member);
  if (look_up(ftl, member) == source) return set_map(ftl, member, target);
  move_uncommitted(ftl, member, target);
}

// Refreshing worn pages makes GC copy others, which wears them in turn. An idle drive that chased
// its own copies could use up its life, so those wait for the round after the host's next writes.
bool wants_scrub(Ftl& ftl) {
  const bool idle = ftl.open_requests == 0 && ftl.now >= ftl.last_reply_at + kIdleNs;
  return ftl.config.upkeep && !(idle && lifetime(ftl).refreshed_pages != 0);
}

}  // namespace

bool may_start_collection(const Ftl& ftl, PlaneId id) {
  const Plane& plane = ftl.plane(id);
  if (!is_wanting(ftl, plane) || is_read_only(ftl)) return false;
  return !ftl.traits.rotates || is_forced(ftl, plane) || has_turn(ftl, plane);
}

bool start_collection(Ftl& ftl, PlaneId id) {
  Plane& plane = ftl.plane(id);
  if (!fits_window(ftl, plane, 0)) return wait_for_window(ftl, id);
  const Survey found = survey(ftl, id);
  const bool retires = found.failing != kNoBlock;
  if (!retires && (found.best == kNoBlock || !plane.short_of_space)) {
    if (plane.free_blocks == 0) turn_read_only(ftl, ReadOnly::kOutOfSpares);
    plane.gc.no_victim = true;
    schedule_group(ftl, plane.group);  // the turn passes on
    return false;
  }
  const bool level = !retires && should_level(ftl, plane, found) &&
                     fits_window(ftl, plane, block_at(ftl, id, found.least_worn).valid);
  BlockId victim = level ? found.least_worn : found.best;
  if (retires) victim = found.failing;
  const std::uint32_t valid = block_at(ftl, id, victim).valid;
  if (!fits_window(ftl, plane, valid)) return wait_for_window(ftl, id);
  plane.gc = {GcPhase::kCopy, victim,    0,
              valid,          kUnmapped, false,
              false,          level,     last_chance_to_yield(ftl, valid)};
  if (level) ++ftl.counters.wear_moves;
  if (is_forced(ftl, plane)) ++ftl.counters.forced_collections;
  if (ftl.groups[plane.group].collecting++ != 0) ++ftl.counters.overlapped_collections;
  ftl.flush_may_start = true;
  return true;
}

FlashOp next_collection_op(Ftl& ftl, PlaneId id) {
  Collection& gc = ftl.plane(id).gc;
  Block& victim = block_at(ftl, id, gc.victim);
  FlashOp op{};
  op.plane = static_cast<std::uint16_t>(raw(id));
  op.untimed = ftl.traits.untimed_gc;
  if (victim.valid == 0) {
    gc.phase = GcPhase::kErase;
    victim.written = 0;
    order_stores();
    op.kind = FlashOpKind::kErase;
    op.page = raw(page_in(ftl, gc.victim, 0));
    return op;
  }
  while (owner_of(ftl, id, page_in(ftl, gc.victim, gc.cursor)) == kNoMember) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxPagesPerBlock
    ++gc.cursor;
  }
  gc.target = claim_page(ftl, id, Writer::kGc);
  block_at(ftl, id, block_of(ftl, gc.target)).has_copies = 1;
  op.kind = FlashOpKind::kCopyback;
  op.page = raw(page_in(ftl, gc.victim, gc.cursor));
  op.target_page = raw(gc.target);
  return op;
}

void page_copied(Ftl& ftl, PlaneId id) {
  Collection& gc = ftl.plane(id).gc;
  const PhysicalPage source = page_in(ftl, gc.victim, gc.cursor++);
  note_written(ftl, id, gc.target, ftl.config.upkeep ? content_of(ftl, id, source) : kNoContent);
  ftl.plane(id).failures_in_a_row = 0;
  note_copy_in_window(ftl, gc);
  ++ftl.counters.gc_programs;
  ++lifetime(ftl).gc_programs;
  if (wants_scrub(ftl)) ftl.scrub.blocks_left = block_count(ftl.config);
  follow_copy(ftl, id, source, gc.target);
  stop_unless_able(ftl, id);
}

void copy_failed(Ftl& ftl, PlaneId id) {
  const PhysicalPage target = ftl.plane(id).gc.target;
  ++lifetime(ftl).failed_programs;
  operation_failed(ftl, id, block_of(ftl, target));
  note_written(ftl, id, target, kNoContent);
  stop_unless_able(ftl, id);
}

void victim_erased(Ftl& ftl, PlaneId id, bool failed) {
  Plane& plane = ftl.plane(id);
  Block& victim = block_at(ftl, id, plane.gc.victim);
  if (failed) {
    ++lifetime(ftl).failed_erases;
    operation_failed(ftl, id, plane.gc.victim);
  } else {
    plane.failures_in_a_row = 0;
  }
  // Past its rating a block soon makes more errors than ECC corrects.
  if (++victim.erase_count >= ftl.config.rated_erases && ftl.config.rated_erases != 0) {
    condemn(ftl, id, plane.gc.victim);
  }
  victim.claimed = victim.scrubbed = victim.has_copies = 0;
  forget_checkpoints(ftl, id, plane.gc.victim);
  order_stores();
  victim.opened = 0;
  order_stores();
  if (victim.state == BlockState::kGood) {
    append_free_block(ftl, id, plane.gc.victim);
  } else {
    victim.state = BlockState::kRetired;
    --plane.failing_blocks;
  }
  ++ftl.counters.erased_blocks;
  ftl.counters.victim_valid_pages += plane.gc.valid_at_start;
  end_collection(ftl, plane);
}

}  // namespace ftl
}  // namespace omniflash
