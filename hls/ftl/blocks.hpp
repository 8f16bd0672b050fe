// A plane's blocks: which are free, where the next page goes, and how many pages are valid.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

constexpr PageContent kNoContent{0, kNoMember, 0};

inline Block& block_at(const Ftl& ftl, PlaneId plane, BlockId block) {
  return ftl.tables.blocks[raw(plane) * ftl.config.blocks_per_plane + raw(block)];
}

inline BlockId block_of(const Ftl& ftl, PhysicalPage page) {
  return BlockId(raw(page) / ftl.config.pages_per_block);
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

// Takes the next page of the open block, and opens a free block if there is none.
PhysicalPage claim_page(Ftl& ftl, PlaneId plane, Writer writer);
// The program of a claimed page has ended, well or not.
void note_written(Ftl& ftl, PlaneId plane, PhysicalPage page, const PageContent& content);
// Something has changed that may give the plane a victim.
void reconsider_victims(Ftl& ftl, PlaneId plane);
void make_valid(Ftl& ftl, PlaneId plane, PhysicalPage page, MemberId member);
void invalidate(Ftl& ftl, PlaneId plane, PhysicalPage page);
// Unmaps one position of a stripe, if it is mapped.
void discard(Ftl& ftl, const StripePlace& place, std::uint32_t position);
// Free blocks are reused in the order freed, which spreads wear over all that are in use.
void append_free_block(Ftl& ftl, PlaneId plane, BlockId block);

}  // namespace ftl
}  // namespace omniflash
