// Rebuilds the FTL from the checkpoint, the spare records and the capacitor-backed RAM. Every start
// goes through this, whether or not the last run ended cleanly. It writes nothing to flash, so it
// can be cut short and run again.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// One step of learning what every written page holds. Ends by rebuilding the tables and starting to
// serve.
void step_recovery(Ftl& ftl, FtlPorts& ports);

// Rebuilds the free lists and the buffer, given a map and valid counts, and starts to serve. This
// is the end of recovery, and the way in for tables that were built directly.
void resume_from_tables(Ftl& ftl);

}  // namespace ftl
}  // namespace omniflash
