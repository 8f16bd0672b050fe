#include "hls/ftl/blocks.hpp"

#include "hls/ftl/map.hpp"

namespace omniflash {
namespace ftl {
namespace {

void ask_about_space(const Ftl& ftl, Plane& plane) {
  plane.short_of_space =
      is_forced(ftl, plane) ||
      wants_collection(ftl.config.policy, {plane.free_blocks, ftl.config.gc_below_blocks});
}

// Something has changed that may give the plane a victim.
void reconsider_victims(Ftl& ftl, Plane& plane) {
  if (!plane.gc.no_victim) return;
  plane.gc.no_victim = false;
  ftl.planes_to_schedule.mark(raw(plane.id));
}

BlockId open_free_block(Ftl& ftl, Plane& plane) {
  const BlockId opened = plane.first_free;
  Block& block = edit_block(ftl, plane.id, opened);
  plane.first_free = BlockId(block.next_free);
  --plane.free_blocks;
  --ftl.counters.free_blocks;
  ask_about_space(ftl, plane);
  block.opened = next_sequence(ftl);
  store_opened(ftl, plane.id, opened, block);
  fence(ftl, Fence::kOpenedBeforeClaimed);
  reconsider_victims(ftl, plane);
  return opened;
}

CardAddress block_address(const Ftl& ftl, PlaneId plane, BlockId id) {
  return ftl.at.blocks + CardAddress{block_index(ftl, plane, id)} * sizeof(Block);
}

}  // namespace

void store_opened(Ftl& ftl, PlaneId plane, BlockId id, const Block& block) {
  ftl.memory.write(block_address(ftl, plane, id),
                   Words<2>{{low_word(block.opened), high_word(block.opened)}});
}

void store_block(Ftl& ftl, PlaneId plane, BlockId id, const Block& block) {
  const std::uint32_t pages = block.claimed | std::uint32_t{block.written} << 16U;
  const std::uint32_t health = raw(block.state) | std::uint32_t{block.has_copies} << 8U |
                               std::uint32_t{block.scrubbed} << 16U;
  ftl.memory.write(block_address(ftl, plane, id) + sizeof block.opened,
                   Words<3>{{block.erase_count, pages, health}});
}

Block block_from(const Words<sizeof(Block) / 4>& words) {
  return {words.pair(0),
          words.word[2],
          static_cast<std::uint16_t>(words.word[3]),
          static_cast<std::uint16_t>(words.word[3] >> 16U),
          static_cast<BlockState>(words.word[4] & 0xFFU),
          static_cast<std::uint8_t>(words.word[4] >> 8U),
          static_cast<std::uint16_t>(words.word[4] >> 16U),
          static_cast<std::uint16_t>(words.word[5]),
          0};
}

void store_content(Ftl& ftl, PlaneId plane, PhysicalPage page, const PageContent& content) {
  ftl.memory.write(
      content_address(ftl, plane, page),
      Words<4>{{low_word(content.sequence), high_word(content.sequence), raw(content.member), 0}});
}

PhysicalPage claim_page(Ftl& ftl, Plane& plane, Writer writer) {
  BlockId id = plane.open[raw(writer)];
  if (id == kNoBlock) id = open_free_block(ftl, plane);
  Block& block = edit_block(ftl, plane.id, id);
  const PhysicalPage page = page_in(ftl, id, block.claimed++);
  plane.open[raw(writer)] = block.claimed == ftl.config.pages_per_block ? kNoBlock : id;
  if (writer == Writer::kGc) block.has_copies = 1;
  store_block(ftl, plane.id, id, block);
  confirm(ftl, MemoryFor::kClaim, raw(plane.id));
  ++plane.awaited;
  return page;
}

void note_written(Ftl& ftl, Plane& plane, PhysicalPage page, const PageContent& content,
                  MemberId owner) {
  if (ftl.config.upkeep) store_content(ftl, plane.id, page, content);
  const BlockId id = block_of(ftl, page);
  Block& block = edit_block(ftl, plane.id, id);
  ++block.written;
  store_block(ftl, plane.id, id, block);
  if (owner != kNoMember) {
    ftl.memory.write_word(owner_address(ftl, plane.id, page), raw(owner) + 1);
    ++block.valid;
  }
  const bool is_full = block.written == ftl.config.pages_per_block;
  if (is_full || block.written % kSectionPages == 0) plane.checkpoint.all_covered = false;
  if (is_full || block.state != BlockState::kGood) reconsider_victims(ftl, plane);
}

void invalidate(Ftl& ftl, Plane& plane, PhysicalPage page) {
  ftl.memory.write_word(owner_address(ftl, plane.id, page), 0);
  const std::uint32_t in_line = raw(page) - plane.gc.line_first;
  if (in_line < kLineWords) plane.gc.line_valid &= ~bit(in_line);
  const std::uint32_t valid = --edit_block(ftl, plane.id, block_of(ftl, page)).valid;
  if (valid <= most_valid_worth_collecting(ftl.config) || is_forced(ftl, plane)) {
    reconsider_victims(ftl, plane);
  }
}

void append_free_block(Ftl& ftl, Plane& plane, BlockId block) {
  if (plane.free_blocks++ == 0) {
    plane.first_free = block;
  } else {
    edit_block(ftl, plane.id, plane.last_free).next_free = static_cast<std::uint16_t>(raw(block));
  }
  plane.last_free = block;
  ++ftl.counters.free_blocks;
  ask_about_space(ftl, plane);
}

}  // namespace ftl
}  // namespace omniflash
