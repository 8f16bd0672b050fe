// Copyback passes no ECC, so on NAND that wears, bit errors add up with each move. A page that GC
// has moved before therefore goes over the channel: sensed, unloaded through ECC, loaded and
// programmed. No page then carries the errors of more than two programs.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

bool needs_checked_copy(const Ftl& ftl, const Plane& plane);
// Does the work of `copyback` in that way. The last step ends as a program does.
OMNIFLASH_SELDOM void start_checked_copy(Ftl& ftl, Plane& plane, const FlashOp& copyback);
// Takes the end of the copy's sense, unload or load.
OMNIFLASH_SELDOM void continue_checked_copy(Ftl& ftl, Plane& plane, Channel& channel,
                                            const FlashDone& done);
// The copy's spare is ready in card memory. `number` is its confirmation's.
void load_checked_copy(Ftl& ftl, std::uint32_t number);

}  // namespace ftl
}  // namespace omniflash
