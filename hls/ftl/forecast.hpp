// Works out when a channel would have delivered a new read's pages, from the state of its planes.
// It walks no queue, and its time does not grow with their lengths.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// How many pages the read would fetch from each plane, and over each channel.
struct Fetches {
  std::uint32_t on_plane(PlaneId plane) const { return planes[raw(plane)]; }
  std::uint32_t on_channel(std::uint32_t channel) const { return channels[channel]; }

  std::uint16_t planes[kMaxPlanes];
  std::uint16_t channels[kMaxChannels];
};

struct Forecast {
  Nanos needs;  // from now
  bool meets_gc;
};

Forecast forecast_channel(const Ftl& ftl, std::uint32_t channel, const Fetches& fetches);

}  // namespace ftl
}  // namespace omniflash
