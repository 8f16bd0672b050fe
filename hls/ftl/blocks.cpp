#include "hls/ftl/blocks.hpp"

#include "hls/common/memory.hpp"
#include "hls/ftl/map.hpp"

namespace omniflash {
namespace ftl {
namespace {

void ask_about_space(const Ftl& ftl, Plane& plane) {
  plane.short_of_space =
      is_forced(ftl, plane) ||
      wants_collection(ftl.config.policy, {plane.free_blocks, ftl.config.gc_below_blocks});
}

BlockId open_free_block(Ftl& ftl, PlaneId id) {
  Plane& plane = ftl.plane(id);
  const BlockId opened = plane.first_free;
  Block& block = block_at(ftl, id, opened);
  plane.first_free = BlockId(block.next_free);
  --plane.free_blocks;
  ask_about_space(ftl, plane);
  block.opened = next_sequence(ftl);
  order_stores();
  reconsider_victims(ftl, id);
  return opened;
}

}  // namespace

void reconsider_victims(Ftl& ftl, PlaneId id) {
  Plane& plane = ftl.plane(id);
  if (!plane.gc.no_victim) return;
  plane.gc.no_victim = false;
  ftl.planes_to_schedule.mark(raw(id));
}

PhysicalPage claim_page(Ftl& ftl, PlaneId plane, Writer writer) {
  BlockId& open = ftl.plane(plane).open[raw(writer)];
  if (open == kNoBlock) open = open_free_block(ftl, plane);
  Block& block = block_at(ftl, plane, open);
  const PhysicalPage page = page_in(ftl, open, block.claimed++);
  if (block.claimed == ftl.config.pages_per_block) open = kNoBlock;
  return page;
}

void note_written(Ftl& ftl, PlaneId plane, PhysicalPage page, const PageContent& content) {
  if (ftl.config.upkeep) content_of(ftl, plane, page) = content;
  Block& block = block_at(ftl, plane, block_of(ftl, page));
  ++block.written;
  order_stores();
  if (block.written == ftl.config.pages_per_block || block.state != BlockState::kGood) {
    reconsider_victims(ftl, plane);
  }
}

void make_valid(Ftl& ftl, PlaneId plane, PhysicalPage page, MemberId member) {
  set_owner(ftl, plane, page, member);
  ++block_at(ftl, plane, block_of(ftl, page)).valid;
}

void invalidate(Ftl& ftl, PlaneId plane, PhysicalPage page) {
  set_owner(ftl, plane, page, kNoMember);
  const std::uint32_t valid = --block_at(ftl, plane, block_of(ftl, page)).valid;
  if (valid <= most_valid_worth_collecting(ftl.config) || is_forced(ftl, ftl.plane(plane))) {
    reconsider_victims(ftl, plane);
  }
}

void discard(Ftl& ftl, const StripePlace& place, std::uint32_t position) {
  const MemberId member = ftl.striping.member(place.stripe, position);
  const PhysicalPage page = look_up(ftl, member);
  if (page == kUnmapped) return;
  invalidate(ftl, ftl.striping.plane_of(place, position), page);
  set_map(ftl, member, kUnmapped);
}

void append_free_block(Ftl& ftl, PlaneId id, BlockId block) {
  Plane& plane = ftl.plane(id);
  if (plane.free_blocks++ == 0) {
    plane.first_free = block;
  } else {
    block_at(ftl, id, plane.last_free).next_free = static_cast<std::uint16_t>(raw(block));
  }
  plane.last_free = block;
  ask_about_space(ftl, plane);
}

}  // namespace ftl
}  // namespace omniflash
