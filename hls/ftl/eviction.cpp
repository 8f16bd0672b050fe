#include "hls/ftl/eviction.hpp"

namespace omniflash {
namespace ftl {
namespace {

// Enough to keep every plane busy while each flush reads, then programs data, then parity. More
// would only fix the order of flushes earlier than it need be.
constexpr std::uint32_t kProgramsPerPlane = 4;
// How far down a list to look for a stripe that meets no collection.
constexpr std::uint32_t kLookAhead = 4;
// At groups and stripes together.
constexpr std::uint32_t kLooksPerStep = 48;

// Returns how many stripes it looked at.
std::uint32_t consider(Ftl& ftl, const Group& group, std::uint32_t list, std::uint32_t rank) {
  Eviction& best = ftl.eviction;
  std::uint32_t entry = group.lists[list].oldest;
  if (entry == kNone) return 0;
  for (const auto turn : upto<kLookAhead>()) {
    const BufferedStripe& stripe = ftl.stripes[entry];
    const Members programmed = stripe.dirty | ftl.striping.parity_member();
    const bool meets_gc = (members_behind_gc(ftl, group, stripe.place) & programmed) != 0;
    const std::uint32_t own_rank = rank + (meets_gc ? 1 : 0);
    const bool is_held = raw(stripe.place.stripe) == ftl.laps.held;
    const bool is_better =
        own_rank < best.rank || (own_rank == best.rank && stripe.written_at < best.written_at);
    if (is_better && !is_held) {
      best = {best.next_group, entry, own_rank, stripe.written_at, meets_gc};
    }
    entry = stripe.newer;
    if (!(meets_gc || is_held) || entry == kNone) return turn + 1;
  }
  return kLookAhead;
}

}  // namespace

// Under GC-tolerant flush, the work that waits for a collecting plane takes up none of the room,
// and neither does the parity that follows it.
bool has_room(const Ftl& ftl, const Group& group) {
  const std::uint32_t excused = ftl.traits.tolerant_flush ? 2 * group.promised_behind_gc : 0;
  return group.flushes < group.spare_pages &&
         group.promised_programs < excused + kProgramsPerPlane * ftl.striping.width;
}

Members members_behind_gc(const Ftl& ftl, const Group& group, const StripePlace& place) {
  if (!ftl.traits.tolerant_flush || ftl.traits.untimed_gc) return 0;
  const std::uint64_t twice =
      std::uint64_t{group.collecting} << ftl.striping.width | group.collecting;
  return low_word(twice >> place.rotation) & first_members(ftl.striping.width);
}

bool continue_eviction(Ftl& ftl) {
  Eviction& best = ftl.eviction;
  const std::uint32_t first = best.next_group;
  std::uint32_t stripe_looks = 0;
  for (const auto turn : upto<kLooksPerStep>(ftl.striping.groups - first)) {
    const Group& group = ftl.groups[first + turn];
    ++best.next_group;
    if (!has_room(ftl, group)) continue;
    stripe_looks += consider(ftl, group, kFullStripes, 0);
    if (best.rank >= 2) stripe_looks += consider(ftl, group, kPartialStripes, 2);
    if (turn + stripe_looks >= kLooksPerStep) break;
  }
  return best.next_group == ftl.striping.groups;
}

}  // namespace ftl
}  // namespace omniflash
