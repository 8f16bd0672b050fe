// Asks the policy which page of a read to rebuild from parity.
#pragma once

#include "hls/ftl/map.hpp"
#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {

// Reads to count as if they were queued. A prediction has some, and a real read has none.
struct NoMoreReads {
  static constexpr std::uint32_t on_plane(PlaneId /*plane*/) { return 0; }
  static constexpr std::uint32_t on_channel(std::uint32_t /*channel*/) { return 0; }
};

template <typename MoreReads>
bool may_wait(const Ftl& ftl, const StripePlace& place, Members wanted, const MoreReads& more) {
  for (const auto position : each(wanted)) {
    const Plane& plane = ftl.plane(ftl.striping.plane_of(place, position));
    if (is_in_long_operation(plane)) return true;
    const std::uint32_t reads =
        ftl.channels[plane.channel].host_reads + more.on_channel(plane.channel);
    if (ftl.traits.balances && reads != 0) return true;
  }
  return false;
}

template <typename MoreReads>
Members choose_regenerated(const Ftl& ftl, const StripePlace& place, Members wanted,
                           const MoreReads& more) {
  if (!ftl.traits.regenerates || !may_wait(ftl, place, wanted, more)) return 0;
  StripeView view;
  view.wanted = wanted;
  view.mapped = mapped_members(ftl, place.stripe);
  view.timing = ftl.config.timing;
  for (const auto position : each(view.mapped)) {
    const PlaneId plane = ftl.striping.plane_of(place, position);
    const Nanos on_channel = more.on_channel(ftl.plane(plane).channel);
    MemberView& member = view.member[position];
    member = view_member(ftl, plane);
    member.plane_wait +=
        more.on_plane(plane) * (Nanos{view.timing.read_ns} + view.timing.transfer_ns);
    member.channel_wait += on_channel * view.timing.transfer_ns;
    member.channel_busy = member.channel_busy || on_channel != 0;
  }
  return to_regenerate(ftl.config.policy, view);
}

}  // namespace ftl
}  // namespace omniflash
