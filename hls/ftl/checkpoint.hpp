// The checkpoint: for each section of a block, one flash page that lists what its spares say, so
// that recovery reads that page in place of up to 256 spares.
//
// A written section never changes, so the checkpoint grows a page at a time and is never out of
// date. It is also never needed: GC does not keep its pages, and recovery reads the spares of any
// section whose page is missing or damaged.
#pragma once

#include "hls/ftl/jobs.hpp"

namespace omniflash {
namespace ftl {

// A run of pages in one block.
struct Section {
  std::uint32_t number;  // in its plane
  BlockId block;
  PhysicalPage first;
  std::uint32_t pages;
};

Section section_at(const Ftl& ftl, std::uint32_t number);
Section section_of(const Ftl& ftl, PhysicalPage page);
// Of the section's CheckpointPlace.
CardAddress place_address(const Ftl& ftl, PlaneId plane, std::uint32_t section);
// Where the section's checkpoint page is, or kUnmapped. `places` is the line at its place's
// address.
PhysicalPage find_checkpoint(const Ftl& ftl, PlaneId plane, const Section& section,
                             const Line& places);
void forget_checkpoints(Ftl& ftl, PlaneId plane, BlockId block);

// A flush has programmed a page. These pay for checkpoint pages, whose number is thereby bounded.
void earn_checkpoint(Ftl& ftl, Plane& plane);

inline bool can_continue_checkpoint(const Ftl& ftl) {
  if (ftl.seek.phase == SeekPhase::kIdle) return !ftl.checkpoints_due.empty();
  return ftl.seek.phase != SeekPhase::kAwaited && lane_has_room(ftl);
}
// Looks at one more line of a plane's places, or has the lane make the page for the section found.
OMNIFLASH_SELDOM void continue_checkpoint(Ftl& ftl);
// The lane has made the page.
void checkpoint_built(Ftl& ftl, Plane& plane, const KernelStatus& status);
// Its spare is in card memory.
void queue_checkpoint(Ftl& ftl, Plane& plane);
// `page` is kUnmapped if the program failed.
void checkpoint_programmed(Ftl& ftl, Plane& plane, PhysicalPage page);

}  // namespace ftl
}  // namespace omniflash
