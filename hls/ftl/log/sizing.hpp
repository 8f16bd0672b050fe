// MiDAS's model, which chooses how many groups there are and how large. It runs once for each
// capacity that a tenant writes, a slice at a time.
//
// A group is a queue, so its pages all leave it at one age. The share of the host's writes that
// lives that long flows into the next group, and a group's size is its inflow times its stay. The
// last group gets the room that is left, and amplifies as a drive that full does under uniform
// writes. This is the fixed point of the paper's Markov chain.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

inline bool wants_sizing(const Log& ftl, const Tenant& tenant) {
  return ftl.policy.sizes_groups && tenant.clock >= tenant.epoch.ends && !tenant.empties &&
         (ftl.midas.tenant == kNone || ftl.midas.tenant == tenant.number);
}

OMNIFLASH_SELDOM void continue_sizing(Log& ftl, Tenant& tenant);
// Fits the chain, and any plan for it, to a group_count that has fallen.
void shorten_chain(Log& ftl, Tenant& tenant);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
