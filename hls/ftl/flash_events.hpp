// What follows from the end of each flash operation.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Returns whether that took long.
bool on_flash_done(Ftl& ftl, const FlashDone& done);

}  // namespace ftl
}  // namespace omniflash
