#include "hls/ftl/health.hpp"

#include "hls/ftl/blocks.hpp"

namespace omniflash {
namespace ftl {
namespace {

// Blocks fail one at a time. A plane on which this many operations in a row fail has gone.
constexpr std::uint32_t kFailuresOfDeadPlane = 4;

}  // namespace

void turn_read_only(Ftl& ftl, ReadOnly reason) {
  // A dying plane may use up its spares first, and is then the real cause.
  if (!is_read_only(ftl) || reason == ReadOnly::kDeadPlane) ftl.tables.header->read_only = reason;
}

void mark_dead(Ftl& ftl, PlaneId plane) {
  ftl.tables.header->dead_planes[raw(plane)] = 1;
  turn_read_only(ftl, ReadOnly::kDeadPlane);
}

void condemn(Ftl& ftl, PlaneId id, BlockId number) {
  Block& block = block_at(ftl, id, number);
  Plane& plane = ftl.plane(id);
  if (block.state == BlockState::kGood) {
    block.state = BlockState::kFailing;
    ++plane.failing_blocks;
    count_unusable(ftl, id);
  }
  if (plane.open[raw(Writer::kHost)] == number) plane.open[raw(Writer::kHost)] = kNoBlock;
  // With no other block to turn to, a collection goes on in the pages after the failed one.
  if (plane.open[raw(Writer::kGc)] == number && plane.free_blocks != 0) {
    plane.open[raw(Writer::kGc)] = kNoBlock;
  }
  plane.gc.no_victim = false;
  ftl.planes_to_schedule.mark(raw(id));
}

void count_unusable(Ftl& ftl, PlaneId id) {
  Plane& plane = ftl.plane(id);
  Group& group = ftl.groups[plane.group];
  plane.spare_pages -= ftl.config.pages_per_block;
  if (plane.spare_pages < group.spare_pages) group.spare_pages = plane.spare_pages;
  if (plane.spare_pages <= 0) turn_read_only(ftl, ReadOnly::kOutOfSpares);
}

void operation_failed(Ftl& ftl, PlaneId plane, BlockId block) {
  condemn(ftl, plane, block);
  if (++ftl.plane(plane).failures_in_a_row >= kFailuresOfDeadPlane) mark_dead(ftl, plane);
}

}  // namespace ftl
}  // namespace omniflash
