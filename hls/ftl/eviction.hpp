// Which buffered stripe to flush next.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Under GC-tolerant flush, the members of the stripe whose planes are collecting.
Members members_behind_gc(const Ftl& ftl, const Group& group, const StripePlace& place);

// Looks at some more of the groups that have room for another flush, and returns true once it has
// seen them all. `ftl.eviction` then has its choice, which may have been flushed meanwhile.
//
// Plain policies take the oldest stripe. GC-tolerant flush takes full stripes before partial ones,
// which need reads, and within each kind first those that meet no collection.
bool continue_eviction(Ftl& ftl);

// Whether the group has room for another flush.
bool has_room(const Ftl& ftl, const Group& group);

}  // namespace ftl
}  // namespace omniflash
