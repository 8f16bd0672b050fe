// The FTL with `layout = "log"`: a stripe is whatever is written together, so its parity is written
// once and never read back to change it. docs/reference/log-layout.md describes it.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// `ftl` must be newly constructed, and the tables outside capacitor-backed RAM zero.
void start(Log& ftl, const Config& config, const Settings& settings, const Layout& layout);

// As ftl::step, whose has_input serves both.
Nanos step(Log& ftl, Nanos now);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
