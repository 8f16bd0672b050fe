// Garbage collection in one plane: copy the victim's valid pages back, and erase it.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// How many pages GC can still copy without opening a block.
std::uint32_t room_for_copies(const Ftl& ftl, const Plane& plane);
void begin_collection(Ftl& ftl, Plane& plane, BlockId victim, std::uint32_t valid);

// Stages the next copyback or the erase, which is issued once card memory has the record of it. If
// it must first fetch a line of the victim's owners, it keeps the array and is called again.
void start_collection_op(Ftl& ftl, Plane& plane);
void take_owners(Ftl& ftl, Plane& plane, const MemoryResponse& response);
void take_copied_content(Ftl& ftl, const Plane& plane, const MemoryResponse& response);
// The plane awaits no more responses.
void issue_staged_op(Ftl& ftl, Plane& plane);

void page_copied(Ftl& ftl, Plane& plane);
// The page goes to another block.
void copy_failed(Ftl& ftl, Plane& plane);
// A victim that was failing, fails now or has had its rated erases is retired.
void victim_erased(Ftl& ftl, Plane& plane, bool failed);
// A collection lets go of the channel that it held.
void release_channel(Ftl& ftl, std::uint32_t number);

}  // namespace ftl
}  // namespace omniflash
