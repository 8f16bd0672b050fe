// Greedy collection that holds the channel, on a drive without parity. Every other policy starts
// from this one, and hides the hooks that it changes.
#pragma once

#include "hls/ftl/policy.hpp"

namespace omniflash {
namespace ftl {

struct Base {
  static constexpr Traits traits() {
    Traits traits{};
    traits.name = "base";
    traits.blocks_channel = true;
    return traits;
  }

  static std::uint64_t victim_score(const BlockView& block) {
    return block.pages - block.valid_pages;
  }

  static bool wants_collection(const SpaceView& space) {
    return space.free_blocks < space.gc_below_blocks;
  }

  static std::uint32_t collections_at_once(const SpaceView& /*space*/) { return 1; }

  // Only the excess is flushed, so that the rest can absorb overwrites and grow into full stripes.
  static bool wants_flush(const LoadView& load) {
    return load.buffered_pages > load.flush_above_pages;
  }

  // Somebody is waiting for a read, so it goes first. Collections and flushes take turns, unless
  // space has run short.
  static Work first_in_line(const PlaneView& plane) {
    if (plane.host_read && !plane.writes_starved) return Work::kHostRead;
    const bool flush_first = plane.flush_is_owed && !plane.forced && !plane.collecting;
    if (plane.collect && !flush_first) return Work::kCollect;
    if (plane.flush_read) return Work::kFlushRead;
    if (plane.program) return Work::kProgram;
    if (plane.collect) return Work::kCollect;
    return plane.host_read ? Work::kHostRead : Work::kNothing;
  }

  static Decision next_work(const PlaneView& plane) { return {first_in_line(plane)}; }

  static Members to_regenerate(const StripeView& /*stripe*/) { return 0; }
};

template <>
struct Registered<0> {
  using Policy = Base;
};

}  // namespace ftl
}  // namespace omniflash
