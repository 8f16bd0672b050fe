// Which buffered stripe to flush next.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

struct Eviction {
  std::uint32_t entry = kNone;
  bool meets_gc = false;  // one of its pages will wait for a collection
};

// The members of the stripe whose planes are collecting.
Members collecting_members(const Ftl& ftl, const StripePlace& place);

// Picks among the groups that have room for another flush. Plain policies take the oldest stripe.
// GC-tolerant flush takes full stripes before partial ones, which need reads, and within each kind
// first those that meet no collection.
Eviction choose_eviction(const Ftl& ftl);

// Whether the group has room for another flush.
bool has_room(const Ftl& ftl, std::uint32_t group);

}  // namespace ftl
}  // namespace omniflash
