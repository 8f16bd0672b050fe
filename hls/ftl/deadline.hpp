// Predicts how long a read will take, and refuses one that would miss its deadline.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// If the read has a deadline that is still to be judged, puts the prediction in its result. Returns
// false, with the status kBusy, if it is refused. `pages_ahead` are not yet queued at their planes.
bool admit(Ftl& ftl, Request& request, std::uint32_t pages_ahead);

}  // namespace ftl
}  // namespace omniflash
