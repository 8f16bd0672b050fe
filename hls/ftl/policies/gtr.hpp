// GC-tolerant read: a page behind a collection is rebuilt from the rest of its stripe.
#pragma once

#include "hls/ftl/policies/pb.hpp"

namespace omniflash {
namespace ftl {

struct GcTolerantRead : PlaneBlocking {
  static constexpr Traits traits() {
    Traits traits = PlaneBlocking::traits();
    traits.name = "gtr";
    traits.regenerates = true;
    return traits;
  }

  // The extra reads queue on every busy channel, so a GC that is nearly done is worth waiting for.
  static bool should_regenerate(Nanos gc_remaining, std::uint32_t busy_channels,
                                const FlashTiming& timing) {
    return gc_remaining > Nanos{busy_channels} * (timing.read_ns + timing.transfer_ns);
  }

  static Members to_regenerate(const StripeView& stripe) {
    Members blocked = 0;
    std::uint32_t busy_channels = 0;
    for (const auto position : each(stripe.mapped)) {
      const MemberView& member = stripe.member[position];
      if (member.collecting) blocked |= bit(position);
      if (member.channel_busy && (stripe.wanted & bit(position)) == 0) ++busy_channels;
    }
    // One parity page cuts one tail.
    if (count_of(blocked) != 1 || (blocked & stripe.wanted) == 0) return 0;
    const Nanos gc_remaining = stripe.member[lowest(blocked)].gc_remaining;
    return should_regenerate(gc_remaining, busy_channels, stripe.timing) ? blocked : 0;
  }
};

template <>
struct Registered<2> {
  using Policy = GcTolerantRead;
};

}  // namespace ftl
}  // namespace omniflash
