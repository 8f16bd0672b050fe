// Asks the policy which page of a read to rebuild from parity.
#pragma once

#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {

// Reads to count as if they were queued. A prediction has some, and a real read has none.
struct NoMoreReads {
  static std::uint32_t on_plane(const Ftl& /*ftl*/, PlaneId /*plane*/) { return 0; }
  static std::uint32_t on_channel(const Ftl& /*ftl*/, std::uint32_t /*channel*/) { return 0; }
};

// What rebuilding adds to the slowest of the other pages: the lane reads them all, a beat in each
// clock, and its job waits for card memory on the way in and on the way out.
inline Nanos rebuild_time(const Ftl& ftl, Members mapped) {
  return clocks_in_ns(ftl, count_of(mapped) * (kPageBytes / kBeatBytes)) + 2 * parked_time(ftl);
}

// Whether any wanted page could be late enough for the policy to have a choice.
template <typename MoreReads>
bool may_wait(const Ftl& ftl, const StripePlace& place, Members wanted, Nanos rebuild_ns) {
  for (const auto position : each(wanted)) {
    const Plane& plane = ftl.plane(ftl.striping.plane_of(place, position));
    if (is_in_long_operation(plane)) return true;
    if (!ftl.traits.balances) continue;
    const Nanos reads =
        ftl.channels[plane.channel].host_reads + MoreReads::on_channel(ftl, plane.channel);
    const FlashTiming& timing = ftl.config.timing;
    if (reads * (Nanos{timing.read_ns} + timing.transfer_ns) > rebuild_ns) return true;
  }
  return false;
}

template <typename MoreReads>
Members choose_regenerated(const Ftl& ftl, const StripePlace& place, Members wanted,
                           Members mapped) {
  const Nanos rebuild_ns = rebuild_time(ftl, mapped);
  if (!ftl.traits.regenerates || !may_wait<MoreReads>(ftl, place, wanted, rebuild_ns)) return 0;
  StripeView view;
  view.wanted = wanted;
  view.mapped = mapped;
  view.timing = ftl.config.timing;
  view.rebuild_ns = rebuild_ns;
  for (const auto position : each(mapped)) {
    const Plane& plane = ftl.plane(ftl.striping.plane_of(place, position));
    const Nanos on_channel = MoreReads::on_channel(ftl, plane.channel);
    MemberView member = view_member(ftl, plane);
    member.plane_wait +=
        MoreReads::on_plane(ftl, plane.id) * (Nanos{view.timing.read_ns} + view.timing.transfer_ns);
    member.channel_wait += on_channel * view.timing.transfer_ns;
    member.channel_busy = member.channel_busy || on_channel != 0;
    view.member[position] = member;
  }
  return to_regenerate(ftl.config.policy, view);
}

}  // namespace ftl
}  // namespace omniflash
