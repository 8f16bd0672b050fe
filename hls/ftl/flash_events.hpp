// What follows from the end of each flash operation.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

void on_flash_done(Ftl& ftl, FtlPorts& ports, const FlashDone& done);

}  // namespace ftl
}  // namespace omniflash
