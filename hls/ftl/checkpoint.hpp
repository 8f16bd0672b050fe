// The checkpoint: for each section of a block, one flash page that lists what its spares say, so
// that recovery reads that page in place of up to 256 spares.
//
// A written section never changes, so the checkpoint grows a page at a time and is never out of
// date. It is also never needed: GC does not keep its pages, and recovery reads the spares of any
// section whose page is missing or damaged.
#pragma once

#include "hls/ftl/jobs.hpp"
#include "hls/ftl/state.hpp"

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
// Where the section's checkpoint page is, or kUnmapped.
PhysicalPage find_checkpoint(const Ftl& ftl, PlaneId plane, const Section& section);
bool is_checkpoint_of(const Ftl& ftl, const Spare& spare, PlaneId plane, const Section& section);
void forget_checkpoints(Ftl& ftl, PlaneId plane, BlockId block);

// A flush has programmed a page. These pay for checkpoint pages, whose number is thereby bounded.
void earn_checkpoint(Ftl& ftl, PlaneId plane);

inline bool can_start_checkpoint(const Ftl& ftl) {
  return !ftl.checkpoints_due.empty() && lane_has_room(ftl);
}
void start_checkpoint(Ftl& ftl, FtlPorts& ports);
// The lane has made the page.
void checkpoint_built(Ftl& ftl, PlaneId plane, const KernelStatus& status);
// `page` is kUnmapped if the program failed.
void checkpoint_programmed(Ftl& ftl, PlaneId plane, PhysicalPage page);

}  // namespace ftl
}  // namespace omniflash
