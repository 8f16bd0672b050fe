// Recovery. The map is in capacitor-backed RAM and names only whole stripes and filled slots, so
// nothing is read from flash or written to it. The reverse map, the counts of valid pages and the
// groups' queues are rebuilt from the map.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// Empties one of all the tenants' groups, by its place in `placement`. With a tenant's first, its
// holdings go too.
void forget_group(Log& ftl, std::uint32_t place);
// Gives each tenant its share of the partition, and nothing else. The groups must be empty.
OMNIFLASH_SELDOM void start_tenants(Log& ftl);
// Queues a page that the map names in the buffer, for the tenant that owns it.
void adopt_buffered(Log& ftl, std::uint32_t number, BufferedPage& slot, std::uint32_t handle);
// Returns whether it has more to do at once.
OMNIFLASH_SELDOM bool step_restart(Log& ftl);
// For a drive whose tables and superblocks have been built directly, with an empty buffer.
void begin_serving(Log& ftl);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
