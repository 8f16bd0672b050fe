// The flash translation layer. It owns the map, the write buffer, GC, RAIN, recovery and every
// flash queue, and never touches host data: pages move by jobs and flash operations.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// `ftl` must be newly constructed, and the tables outside capacitor-backed RAM zero.
void start(Ftl& ftl, const Config& config, const Layout& layout);

// Takes a bounded piece of each kind of input and of its own work, and never waits. Returns when it
// next has work without new input, which may be `now` or kNever.
Nanos step(Ftl& ftl, Nanos now);

// Whether a step has input to take.
inline bool has_input(const Ftl& ftl) {
  return !ftl.memory.responses.empty() || !ftl.flash.done.empty() || !ftl.lane.done.empty() ||
         (!ftl.dispatch.requests.empty() && ftl.mode == Mode::kServing);
}

}  // namespace ftl
}  // namespace omniflash
