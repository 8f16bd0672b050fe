#include "hls/ftl/gc.hpp"

#include "hls/common/memory.hpp"
#include "hls/ftl/blocks.hpp"
#include "hls/ftl/flush.hpp"
#include "hls/ftl/map.hpp"

namespace omniflash {
namespace ftl {
namespace {

struct Survey {
  BlockId best = kNoBlock;
  std::uint64_t best_score = 0;
  BlockId least_worn = kNoBlock;
  std::uint32_t least_erases = kNone;
  std::uint32_t most_erases = 0;
};

bool is_wanting(const Plane& plane) {
  return plane.short_of_space && !plane.gc.no_victim && !is_collecting(plane);
}

// The turn goes to the plane with the least space, among those not catching up on their flushes.
bool has_turn(const Ftl& ftl, const Plane& plane) {
  if (ftl.groups[plane.group].collecting != 0) return false;
  for (std::uint32_t i = 0; i < ftl.striping.width; ++i) {
    const Plane& other = ftl.planes[plane.group * ftl.striping.width + i];
    if (other.free_blocks < plane.free_blocks && other.owed_flush_ops == 0 && is_wanting(other)) {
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

Survey survey(const Ftl& ftl, PlaneId id) {
  const Plane& plane = ftl.plane(id);
  const std::uint32_t pages = ftl.config.pages_per_block;
  std::uint32_t most_valid = most_valid_worth_collecting(ftl.config);
  if (is_forced(ftl, plane)) most_valid = pages - 1;
  // After a power cut the reserve may be gone, and then there is a block with nothing to copy.
  if (plane.free_blocks == 0) most_valid = 0;
  Survey found;
  for (std::uint32_t number = 0; number < ftl.config.blocks_per_plane; ++number) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT max = kMaxBlocks
    const Block& block = block_at(ftl, id, BlockId(number));
    if (block.erase_count > found.most_erases) found.most_erases = block.erase_count;
    if (!is_closed(ftl, plane, BlockId(number), block)) continue;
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

}  // namespace

bool may_start_collection(const Ftl& ftl, PlaneId id) {
  const Plane& plane = ftl.plane(id);
  if (!is_wanting(plane)) return false;
  return !ftl.traits.rotates || is_forced(ftl, plane) || has_turn(ftl, plane);
}

bool start_collection(Ftl& ftl, PlaneId id) {
  Plane& plane = ftl.plane(id);
  const Survey found = survey(ftl, id);
  if (found.best == kNoBlock) {
    plane.gc.no_victim = true;
    schedule_group(ftl, plane.group);  // the turn passes on
    return false;
  }
  const bool level = should_level(ftl, plane, found);
  const BlockId victim = level ? found.least_worn : found.best;
  plane.gc = {GcPhase::kCopy, victim, 0, block_at(ftl, id, victim).valid, kUnmapped, false, level};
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
  op.kind = FlashOpKind::kCopyback;
  op.page = raw(page_in(ftl, gc.victim, gc.cursor));
  op.target_page = raw(gc.target);
  return op;
}

void page_copied(Ftl& ftl, PlaneId id) {
  Collection& gc = ftl.plane(id).gc;
  const PhysicalPage source = page_in(ftl, gc.victim, gc.cursor++);
  note_written(ftl, id, gc.target);
  ++ftl.counters.gc_programs;
  const MemberId member = owner_of(ftl, id, source);
  if (member == kNoMember) return;  // a flush or a trim overtook the copy
  invalidate(ftl, id, source);
  make_valid(ftl, id, gc.target, member);
  if (look_up(ftl, member) == source) return set_map(ftl, member, gc.target);
  move_uncommitted(ftl, member, gc.target);
}

void victim_erased(Ftl& ftl, PlaneId id) {
  Plane& plane = ftl.plane(id);
  Block& victim = block_at(ftl, id, plane.gc.victim);
  ++victim.erase_count;
  victim.claimed = 0;
  order_stores();
  victim.opened = 0;
  append_free_block(ftl, id, plane.gc.victim);
  ++ftl.counters.erased_blocks;
  ftl.counters.victim_valid_pages += plane.gc.valid_at_start;
  plane.gc.phase = GcPhase::kIdle;
  plane.owed_flush_ops = plane.flush_reads.length + plane.programs.length;
  --ftl.groups[plane.group].collecting;
  schedule_group(ftl, plane.group);
  ftl.flush_may_start = true;
}

}  // namespace ftl
}  // namespace omniflash
