#include "hls/ftl/eviction.hpp"

namespace omniflash {
namespace ftl {
namespace {

// Enough to keep every plane busy while each flush reads, then programs data, then parity. More
// would only fix the order of flushes earlier than it need be.
constexpr std::uint32_t kProgramsPerPlane = 4;
// How far down a list to look for a stripe that meets no collection.
constexpr std::uint32_t kLookAhead = 4;

struct Candidate {
  Eviction eviction;
  std::uint32_t rank = kNone;
  std::uint64_t written_at = 0;
};

void consider(const Ftl& ftl, const StripeList& list, std::uint32_t rank, Candidate& best) {
  std::uint32_t entry = list.oldest;
  for (std::uint32_t i = 0; i < kLookAhead && entry != kNone; ++i) {
    const BufferedStripe& stripe = ftl.tables.stripes[entry];
    const Members programmed = stripe.dirty | ftl.striping.parity_member();
    const bool meets_gc =
        ftl.traits.tolerant_flush && (collecting_members(ftl, stripe.place) & programmed) != 0;
    const std::uint32_t own_rank = rank + (meets_gc ? 1 : 0);
    if (own_rank < best.rank || (own_rank == best.rank && stripe.written_at < best.written_at)) {
      best = {{entry, meets_gc}, own_rank, stripe.written_at};
    }
    if (!meets_gc) return;
    entry = stripe.newer;
  }
}

}  // namespace

// Under GC-tolerant flush, the work that waits for a collecting plane takes up none of the room,
// and neither does the parity that follows it.
bool has_room(const Ftl& ftl, std::uint32_t number) {
  const Group& group = ftl.groups[number];
  if (group.flushes >= group.spare_pages) return false;
  std::uint32_t excused = 0;
  if (ftl.traits.tolerant_flush && group.collecting != 0) {
    for (std::uint32_t i = 0; i < ftl.striping.width; ++i) {
      const Plane& plane = ftl.planes[number * ftl.striping.width + i];
      if (is_collecting(plane)) excused += 2 * plane.promised_programs;
    }
  }
  return group.promised_programs < excused + kProgramsPerPlane * ftl.striping.width;
}

Members collecting_members(const Ftl& ftl, const StripePlace& place) {
  if (ftl.groups[place.group].collecting == 0 || ftl.traits.untimed_gc) return 0;
  Members members = 0;
  for (std::uint32_t position = 0; position < ftl.striping.width; ++position) {
    if (is_collecting(ftl.plane(ftl.striping.plane_of(place, position)))) members |= bit(position);
  }
  return members;
}

Eviction choose_eviction(const Ftl& ftl) {
  Candidate best;
  for (std::uint32_t number = 0; number < ftl.striping.groups; ++number) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxPlanes
    const Group& group = ftl.groups[number];
    if ((group.full.oldest == kNone && group.partial.oldest == kNone) || !has_room(ftl, number)) {
      continue;
    }
    consider(ftl, group.full, 0, best);
    if (best.rank >= 2) consider(ftl, group.partial, 2, best);
  }
  return best.eviction;
}

}  // namespace ftl
}  // namespace omniflash
