// What the log layout does about bad pages, bad blocks and dead dies. One bad unit leaves the rest
// of its column unprotected, stale or not, so every repair is a collection of the whole superblock.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// Closes a superblock, and has GC move its data soon. `bad` members are never used again.
OMNIFLASH_SELDOM void distrust(Log& ftl, std::uint32_t number, Members bad);
// Of a program or an erase, before its block is marked as bad.
void note_outcome(Log& ftl, Die& die, std::uint32_t superblock, bool succeeded);
// New stripes of its set leave it out, and GC rewrites those that have it.
OMNIFLASH_SELDOM void bury(Log& ftl, Die& die);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
