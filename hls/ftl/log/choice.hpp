// The choice of GC's next victim: by the policy's score, unless a superblock needs repair or must
// be handed over, wear is uneven, or one set is running out of free superblocks.
#pragma once

#include "hls/ftl/log/handover.hpp"

namespace omniflash {
namespace ftl {
namespace log {

inline bool wants_victim(const Log& ftl, const Tenant& tenant) {
  const VictimSearch& search = tenant.victims;
  return tenant.collector.victim == kNone && !search.found_nothing && !is_read_only(ftl) &&
         (search.next != 0 || search.repairs_due || is_behind(tenant) ||
          (!search.found_no_move && wants_to_move(tenant)));
}

// Looks at a slice of the superblocks. After the last, the collector has its victim if there is
// one.
OMNIFLASH_SELDOM void continue_choice(Log& ftl, Tenant& tenant);
// The collector has passed the victim's last page.
void finish_victim(Log& ftl, Tenant& tenant);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
