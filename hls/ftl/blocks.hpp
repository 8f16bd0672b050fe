// A plane's blocks: which are free, where the next page goes, and how many pages are valid. Their
// records are on chip, and what must outlast a power cut is written through.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

constexpr PageContent kNoContent{0, kNoMember, 0};

inline std::uint32_t block_index(const Ftl& ftl, PlaneId plane, BlockId block) {
  return raw(plane) * ftl.config.blocks_per_plane + raw(block);
}

inline const Block& block_at(const Ftl& ftl, PlaneId plane, BlockId block) {
  return ftl.blocks[block_index(ftl, plane, block)];
}

inline Block& edit_block(Ftl& ftl, PlaneId plane, BlockId block) {
  return ftl.blocks.edit(block_index(ftl, plane, block));
}

inline BlockId block_of(const Ftl& ftl, PhysicalPage page) {
  return BlockId(ftl.by_block.split(raw(page)).quotient);
}

inline PhysicalPage page_in(const Ftl& ftl, BlockId block, std::uint32_t offset) {
  return PhysicalPage(raw(block) * ftl.config.pages_per_block + offset);
}

inline bool has_room_for_host(const Plane& plane) {
  return plane.open[raw(Writer::kHost)] != kNoBlock || plane.free_blocks > kReserveBlocks;
}

// Whether the drive stays writable if the plane loses one more block.
inline bool can_spare_block(const Ftl& ftl, const Plane& plane) {
  return plane.spare_pages > ftl.config.pages_per_block;
}

// Until GC is forced, a victim must free at least a sixteenth of its block.
constexpr std::uint32_t most_valid_worth_collecting(const Config& config) {
  return config.pages_per_block - (config.pages_per_block + 15) / 16;
}

// Writes a block's record through to card memory: `opened`, and the rest of what is durable.
void store_opened(Ftl& ftl, PlaneId plane, BlockId id, const Block& block);
void store_block(Ftl& ftl, PlaneId plane, BlockId id, const Block& block);
Block block_from(const Words<sizeof(Block) / 4>& words);
void store_content(Ftl& ftl, PlaneId plane, PhysicalPage page, const PageContent& content);

// Takes the next page of the open block, and opens a free block if there is none. The page's
// program must wait until `plane.awaited` is zero, by when a power cut could not hide that it
// began.
PhysicalPage claim_page(Ftl& ftl, Plane& plane, Writer writer);
// The program of a claimed page has ended, well or not. It is valid unless `owner` is kNoMember.
void note_written(Ftl& ftl, Plane& plane, PhysicalPage page, const PageContent& content,
                  MemberId owner = kNoMember);
void invalidate(Ftl& ftl, Plane& plane, PhysicalPage page);
// Free blocks are reused in the order freed, which spreads wear over all that are in use.
void append_free_block(Ftl& ftl, Plane& plane, BlockId block);

}  // namespace ftl
}  // namespace omniflash
