// Failing blocks, dead planes, and the turn to read-only. All three outlast a power cut.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// From now on the drive refuses writes and trims, and starts no program or erase. What the buffer
// holds stays there, and is read from there.
OMNIFLASH_SELDOM void turn_read_only(Ftl& ftl, ReadOnly reason);
void mark_dead(Ftl& ftl, PlaneId plane);

// Takes a block out of use. GC moves its valid pages out, and then retires it.
void condemn(Ftl& ftl, Plane& plane, BlockId block);
// Takes a block that is not good out of the plane's spare space.
void count_unusable(Ftl& ftl, Plane& plane);

// A program, copyback or erase in the block has failed.
OMNIFLASH_SELDOM void operation_failed(Ftl& ftl, Plane& plane, BlockId block);

}  // namespace ftl
}  // namespace omniflash
