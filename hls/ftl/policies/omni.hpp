// Ours. Once GC is out of the way, reads still wait behind programs. So every long operation takes
// turns in its group, as only collections do in the paper, and a read is rebuilt around whichever
// one is running. Turns overlap more as the buffer fills, so writers lose no throughput to them.
#pragma once

#include "hls/ftl/policies/ttflash.hpp"

namespace omniflash {
namespace ftl {

struct Omni : TinyTail {
  static constexpr Traits traits() {
    Traits traits = TinyTail::traits();
    traits.name = "omni";
    traits.yields = true;
    traits.balances = true;
    return traits;
  }

  static std::uint32_t headroom(const LoadView& load) {
    return load.buffer_pages - load.flush_above_pages;
  }

  // Taking turns drains the buffer more slowly, so it starts a little earlier.
  static bool wants_flush(const LoadView& load) {
    return load.buffered_pages + headroom(load) / 8 > load.flush_above_pages;
  }

  // Its collections give way to reads and programs, so one at a time could fall behind for good.
  static std::uint32_t collections_at_once(const SpaceView& space) {
    const std::uint32_t behind =
        space.gc_below_blocks > space.free_blocks ? space.gc_below_blocks - space.free_blocks : 0;
    return behind < 2 ? 1 : 2 * behind - 2;
  }

  // A long operation may start this long before the others in its group end, and that is then the
  // most that a read waits before it can be rebuilt. It starts at one transfer, and grows with the
  // square of `excess` / `limit` to a whole program, which is no turns at all.
  static Nanos allowed_overlap(const FlashTiming& timing, Nanos excess, Nanos limit) {
    constexpr Nanos kWhole = 256;
    const Nanos share = divide(excess * kWhole, limit);
    return timing.transfer_ns + timing.program_ns * share * share / (kWhole * kWhole);
  }

  // Programs go before GC, but only until the plane is a block behind.
  static Decision take_turns(PlaneView plane, Nanos overlap) {
    const bool has_turn = plane.long_remaining <= overlap;
    const bool gc_is_behind = plane.space.free_blocks + 1 < plane.space.gc_below_blocks;
    plane.program = plane.program && has_turn;
    plane.collect = plane.collect && has_turn && (gc_is_behind || plane.waiting_programs == 0);
    return {first_in_line(plane), has_turn ? kNever : plane.long_remaining - overlap};
  }

  // Pages that sit out a whole collection fill the buffer, so here they alternate with its copies.
  static Decision drain_buffer(PlaneView plane) {
    if (plane.just_collected && (plane.program || plane.flush_read)) plane.collect = false;
    return {first_in_line(plane)};
  }

  static Decision next_work(const PlaneView& plane) {
    const LoadView& load = plane.load;
    const std::uint32_t excess = load.occupied_pages > load.flush_above_pages
                                     ? load.occupied_pages - load.flush_above_pages
                                     : 0;
    if (plane.forced) return {first_in_line(plane)};
    if (excess >= headroom(load) / 2) return drain_buffer(plane);
    // Where a read can suspend a long operation, it has no need to go around one.
    if (plane.can_suspend) return {first_in_line(plane)};
    return take_turns(plane, allowed_overlap(plane.timing, excess, headroom(load) / 2));
  }

  static Nanos arrival(const StripeView& stripe, std::uint32_t position) {
    const MemberView& member = stripe.member[position];
    const Nanos sensed = member.plane_wait + stripe.timing.read_ns;
    return (sensed > member.channel_wait ? sensed : member.channel_wait) +
           stripe.timing.transfer_ns;
  }

  // The slowest page is rebuilt if all the others would arrive, and be folded, sooner. Each extra
  // read that joins a queue is charged a quarter of the transfer by which it delays those behind
  // it.
  static Members to_regenerate(const StripeView& stripe) {
    std::uint32_t slowest = lowest(stripe.wanted);
    for (const auto position : each(stripe.wanted)) {
      if (arrival(stripe, position) > arrival(stripe, slowest)) slowest = position;
    }
    const Members extra = stripe.mapped & ~stripe.wanted;
    if (count_of(extra) == 1) {
      // Parity takes the slowest page's place at no cost, which also evens out the channels.
      const Nanos parity =
          arrival(stripe, lowest(extra)) + stripe.timing.transfer_ns / 4 + stripe.rebuild_ns;
      return arrival(stripe, slowest) > parity ? bit(slowest) : 0;
    }
    Nanos rebuilt = 0;
    Nanos charge = stripe.timing.transfer_ns / 4 + stripe.rebuild_ns;
    for (const auto position : each(stripe.mapped & ~bit(slowest))) {
      if (arrival(stripe, position) > rebuilt) rebuilt = arrival(stripe, position);
      if ((extra & bit(position)) != 0 && stripe.member[position].channel_wait != 0)
        charge += stripe.timing.transfer_ns / 4;
    }
    return arrival(stripe, slowest) > rebuilt + charge ? bit(slowest) : 0;
  }
};

template <>
struct Registered<5> {
  using Policy = Omni;
};

}  // namespace ftl
}  // namespace omniflash
