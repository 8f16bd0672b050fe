// Garbage collection in one plane: choose a victim, copy its valid pages back, and erase it.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Whether the plane wants a collection, and it is its turn.
bool may_start_collection(const Ftl& ftl, PlaneId plane);
// Chooses a victim. Returns false if none is worth taking, or if it must wait for the drive's
// window.
bool start_collection(Ftl& ftl, PlaneId plane);
// The next copyback, or the erase. The caller fills in the register.
FlashOp next_collection_op(Ftl& ftl, PlaneId plane);
void page_copied(Ftl& ftl, PlaneId plane);
// The page goes to another block.
void copy_failed(Ftl& ftl, PlaneId plane);
// A victim that was failing, fails now or has had its rated erases is retired.
void victim_erased(Ftl& ftl, PlaneId plane, bool failed);

}  // namespace ftl
}  // namespace omniflash
