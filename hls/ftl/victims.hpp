// Chooses the block that a plane collects. The blocks are scored a slice at a time between the
// controller's other work, and meanwhile the plane keeps its turn and serves only the host's reads.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Whether the plane wants a collection, and it is its turn.
bool may_start_collection(const Ftl& ftl, const Plane& plane);
// Unless the plane must wait for the drive's window.
void begin_search(Ftl& ftl, Plane& plane);
// At the end of a plane's blocks, starts its collection if one of them is worth taking.
void continue_search(Ftl& ftl);

}  // namespace ftl
}  // namespace omniflash
