// Rebuilds the FTL from the checkpoint, the spare records and the capacitor-backed RAM. Every start
// goes through this, whether or not the last run ended cleanly. It writes nothing to flash, so it
// can be cut short and run again.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Takes the stages of RecoveryStage a slice further. Returns whether there is more to do without
// new input.
OMNIFLASH_SELDOM bool step_recovery(Ftl& ftl);

// The way in for tables that were built directly: card memory already has the map, its reverse and
// each block's valid count, so recovery leaves out its scan. Call it before the first step.
inline void trust_tables(Ftl& ftl) { ftl.recovery.tables_are_given = true; }

}  // namespace ftl
}  // namespace omniflash
