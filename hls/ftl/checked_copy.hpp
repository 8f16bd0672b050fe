// Copyback passes no ECC, so on NAND that wears, bit errors add up with each move. A page that GC
// has moved before therefore goes over the channel: sensed, unloaded through ECC, loaded and
// programmed. No page then carries the errors of more than two programs.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

bool needs_checked_copy(const Ftl& ftl, PlaneId plane);
// Does the work of `copyback` in that way. The last step ends as a program does.
void start_checked_copy(Ftl& ftl, FtlPorts& ports, PlaneId plane, const FlashOp& copyback);
// Takes the end of the copy's sense, unload or load.
void continue_checked_copy(Ftl& ftl, FtlPorts& ports, const FlashDone& done);

}  // namespace ftl
}  // namespace omniflash
