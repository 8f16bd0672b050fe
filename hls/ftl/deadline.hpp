// Predicts how long a read will take, and refuses one that would miss its deadline.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Puts the prediction in the request's result. Returns false, with the status kBusy, if the read is
// to be refused.
bool meets_deadline(Ftl& ftl, Request& request);

}  // namespace ftl
}  // namespace omniflash
