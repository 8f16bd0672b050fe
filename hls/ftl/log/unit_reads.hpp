// Reads of single units, for the host and for GC, and their rebuilding from the other members of
// the stripe. The superblock is not erased until they have ended.
#pragma once

#include "hls/ftl/jobs.hpp"
#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// Queues it at its die or, if that is dead, to be rebuilt.
void read_directly(Log& ftl, std::uint32_t id, UnitRead& read);
// There must be a free Rebuild.
OMNIFLASH_SELDOM void begin_rebuild(Log& ftl, std::uint32_t id, const UnitRead& read);
// Its unload has ended, or its sense has failed.
void unit_arrived(Log& ftl, std::uint32_t id, const FlashDone& done);
void unit_rebuilt(Log& ftl, std::uint32_t number, const KernelStatus& status);

inline bool can_advance_rebuild(const Log& ftl) {
  return (!ftl.to_fold.empty() && lane_has_room(ftl)) ||
         (!ftl.to_rebuild.empty() && !ftl.free_rebuilds.exhausted());
}

void advance_rebuild(Log& ftl);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
