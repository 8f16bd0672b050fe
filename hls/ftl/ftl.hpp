// The flash translation layer. It owns the map, the write buffer, GC, RAIN, recovery and every
// flash queue, and never touches host data: pages move by jobs and flash operations.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// `ftl` must be newly constructed, and the tables outside capacitor-backed RAM zero.
void start(Ftl& ftl, const Config& config, const Layout& layout, const Tables& tables);

// Takes at most one item from each input stream, and never blocks. Returns when it next has work
// without new input, which may be `now` or kNever.
Nanos step(Ftl& ftl, Nanos now, FtlPorts& ports);

}  // namespace ftl
}  // namespace omniflash
