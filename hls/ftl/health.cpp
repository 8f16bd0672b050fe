#include "hls/ftl/health.hpp"

#include <cstddef>

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/card_memory.hpp"

namespace omniflash {
namespace ftl {
namespace {

// Blocks fail one at a time. A plane on which this many operations in a row fail has gone.
constexpr std::uint32_t kFailuresOfDeadPlane = 4;

}  // namespace

void turn_read_only(Ftl& ftl, ReadOnly reason) {
  // A dying plane may use up its spares first, and is then the real cause.
  if (is_read_only(ftl) && reason != ReadOnly::kDeadPlane) return;
  ftl.read_only = reason;
  ftl.memory.write_word(ftl.at.header + offsetof(DurableHeader, read_only), raw(reason));
}

void mark_dead(Ftl& ftl, PlaneId plane) {
  ftl.memory.write_byte(ftl.at.header + offsetof(DurableHeader, dead_planes) + raw(plane), 1);
  turn_read_only(ftl, ReadOnly::kDeadPlane);
}

void condemn(Ftl& ftl, Plane& plane, BlockId number) {
  Block& block = edit_block(ftl, plane.id, number);
  if (block.state == BlockState::kGood) {
    block.state = BlockState::kFailing;
    store_block(ftl, plane.id, number, block);
    ++plane.failing_blocks;
    count_unusable(ftl, plane);
  }
  if (plane.open[raw(Writer::kHost)] == number) plane.open[raw(Writer::kHost)] = kNoBlock;
  // With no other block to turn to, a collection goes on in the pages after the failed one.
  if (plane.open[raw(Writer::kGc)] == number && plane.free_blocks != 0) {
    plane.open[raw(Writer::kGc)] = kNoBlock;
  }
  plane.gc.no_victim = false;
  ftl.planes_to_schedule.mark(raw(plane.id));
}

void count_unusable(Ftl& ftl, Plane& plane) {
  Group& group = ftl.groups.edit(plane.group);
  plane.spare_pages -= ftl.config.pages_per_block;
  if (plane.spare_pages < group.spare_pages) group.spare_pages = plane.spare_pages;
  if (plane.spare_pages <= 0) turn_read_only(ftl, ReadOnly::kOutOfSpares);
}

void operation_failed(Ftl& ftl, Plane& plane, BlockId block) {
  condemn(ftl, plane, block);
  if (++plane.failures_in_a_row >= kFailuresOfDeadPlane) mark_dead(ftl, plane.id);
}

}  // namespace ftl
}  // namespace omniflash
