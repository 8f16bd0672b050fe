// MiDAS's model, which chooses how many groups there are and how large. It runs once for each
// capacity that the host writes, a slice at a time.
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

inline bool wants_sizing(const Log& ftl) {
  return ftl.policy.sizes_groups && write_clock(ftl) >= ftl.midas.epoch_ends;
}

OMNIFLASH_SELDOM void continue_sizing(Log& ftl);
// Fits the chain, and any plan for it, to a group_count that has fallen.
void shorten_chain(Log& ftl);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
