// The choice of GC's next victim: by the policy's score, unless a superblock needs repair, wear is
// uneven, or one set is running out of free superblocks.
#pragma once

#include "hls/ftl/log/space.hpp"

namespace omniflash {
namespace ftl {
namespace log {

inline bool wants_victim(const Log& ftl) {
  const VictimSearch& search = ftl.victims;
  return ftl.collector.victim == kNone && !search.found_nothing && !is_read_only(ftl) &&
         (search.next != 0 || search.repairs_due || is_behind(ftl));
}

// Looks at a slice of the superblocks. After the last, the collector has its victim if there is
// one.
OMNIFLASH_SELDOM void continue_choice(Log& ftl);
// The collector has passed the victim's last page.
void finish_victim(Log& ftl);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
