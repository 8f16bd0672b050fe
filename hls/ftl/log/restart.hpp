// Recovery. The map is in capacitor-backed RAM and names only whole stripes and filled slots, so
// nothing is read from flash or written to it. The reverse map, the counts of valid pages and the
// groups' queues are rebuilt from the map.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// Returns whether it has more to do at once.
OMNIFLASH_SELDOM bool step_restart(Log& ftl);
// For a drive whose tables and superblocks have been built directly, with an empty buffer.
void begin_serving(Log& ftl);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
