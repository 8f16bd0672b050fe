// Which copy of each page counts. Capacitor-backed RAM holds a stamp for every member that has
// data, made from the sequence in that copy's spare. Flash alone could not say that a copy is stale
// once the newer one's spare is damaged, nor that it has been trimmed.
//
// Timing runs keep no stamps, since their pages have no spares.
#pragma once

#include "hls/common/memory.hpp"
#include "hls/ftl/map.hpp"

namespace omniflash {
namespace ftl {

// Never zero, which stands for no data.
constexpr std::uint32_t stamp_of(std::uint64_t sequence) {
  return static_cast<std::uint32_t>(sequence % 0xFFFFFFFFU) + 1;
}

// Whether a spare belongs to the copy that counts. This catches a page that is whole, but stale or
// meant for somewhere else.
inline bool is_current(const Ftl& ftl, const Spare& spare, StripeId stripe,
                       std::uint32_t position) {
  const bool is_parity = position == ftl.striping.data;
  return spare.kind == (is_parity ? PageKind::kParity : PageKind::kData) &&
         spare.logical == (is_parity ? raw(stripe) : raw(ftl.striping.page_of(stripe, position))) &&
         stamp_of(spare.sequence) == ftl.tables.stamps[raw(ftl.striping.member(stripe, position))];
}

// Carries out the change in the header, if there is one. Doing that twice is harmless.
inline void finish_stamping(Ftl& ftl) {
  Stamping& change = ftl.tables.header->stamping;
  if (change.stripe_plus_one == 0) return;
  const auto stripe = StripeId(change.stripe_plus_one - 1);
  bool live = false;
  for (std::uint32_t position = 0; position < ftl.striping.width; ++position) {
    std::uint32_t& stamp = ftl.tables.stamps[raw(ftl.striping.member(stripe, position))];
    if ((change.members & bit(position)) != 0) {
      stamp = (change.holding & bit(position)) != 0 ? change.stamp : 0;
    }
    live = live || stamp != 0;
  }
  set_live(ftl, stripe, live);
  order_stores();
  change.stripe_plus_one = 0;
  order_stores();
}

// Switches `members` of a stripe to the copies with `sequence`, or to no data if they are not among
// `holding`. Data and parity switch together whenever power fails, which closes the write hole.
inline void stamp_stripe(Ftl& ftl, StripeId stripe, Members members, Members holding,
                         std::uint64_t sequence) {
  if (!ftl.config.check_spares) return set_live(ftl, stripe, holding != 0);
  Stamping& change = ftl.tables.header->stamping;
  change.stamp = stamp_of(sequence);
  change.members = members;
  change.holding = holding;
  order_stores();
  change.stripe_plus_one = raw(stripe) + 1;
  order_stores();
  finish_stamping(ftl);
}

}  // namespace ftl
}  // namespace omniflash
