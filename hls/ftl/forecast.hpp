// Works out when a channel would have delivered a new read's pages, from the state of its planes.
// It walks no queue, and its time does not grow with their lengths.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Begins the outlook of the read that is being judged, which has `pages` on this channel. Takes the
// channel's planes out of `ftl.judge.on_plane`.
void look_at_channel(Ftl& ftl, std::uint32_t channel, std::uint32_t pages);
// Plays a few more transfers. Returns how long the read needs, or kNever until that is known.
Nanos play_channel(Ftl& ftl);

}  // namespace ftl
}  // namespace omniflash
