// The write buffer. A page waits in its group's queue until there is a stripe's worth. The map
// names its slot meanwhile, so a cut loses nothing, and a half-written stripe is only garbage.
#pragma once

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// Counts a slot as its tenant's, with one hold on it.
void occupy_slot(Log& ftl, BufferedPage& slot);
// Takes a usable slot, with one hold on it.
std::uint32_t take_slot(Log& ftl, const BufferedPage& page);
void release_slot(Log& ftl, std::uint32_t number, BufferedPage& slot);
// For a slot that the map was never given.
void discard_slot(Log& ftl, std::uint32_t number, BufferedPage& slot);
void store_slot(Log& ftl, std::uint32_t number, const BufferedPage& slot);
void enqueue(Log& ftl, std::uint32_t number, BufferedPage& slot);
void dequeue(Log& ftl, BufferedPage& slot);
void join_queues(Log& ftl, Tenant& tenant, std::uint32_t to, std::uint32_t from);
// The map names it no longer.
void unmap_slot(Log& ftl, std::uint32_t number, BufferedPage& slot);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
