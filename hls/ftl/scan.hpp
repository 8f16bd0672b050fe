// The middle of recovery: learns what every written page holds, on every plane at once, and builds
// the map from the pages whose stamps say that they count.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Returns whether there is more to do without new input.
bool continue_scan(Ftl& ftl);

inline bool scan_has_ended(const Ftl& ftl) {
  return ftl.recovery.scanning_planes == 0 && ftl.recovery.claims == 0;
}

// The responses that only the scan asks for.
OMNIFLASH_SELDOM void take_place(Ftl& ftl, PlaneId plane, const MemoryResponse& response);
OMNIFLASH_SELDOM void take_rival(Ftl& ftl, std::uint32_t id, const MemoryResponse& response);

}  // namespace ftl
}  // namespace omniflash
