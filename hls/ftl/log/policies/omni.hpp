// Ours. One die of a set programs or erases at a time, so a read for that die can be rebuilt from
// the others. Data is placed as in Oh et al., "MiDAS" (FAST '24): a hot group, and a chain of
// groups by age, each collected oldest first once it outgrows the size that the model gives it.
#pragma once

#include "hls/ftl/log/durable.hpp"
#include "hls/ftl/log/policies/conventional.hpp"

namespace omniflash {
namespace ftl {
namespace log {

struct Omni : Conventional {
  static constexpr LogTraits traits() {
    LogTraits traits{};
    traits.name = "omni";
    traits.groups = kChainGroups;
    traits.sizes_groups = true;
    traits.rebuilds = true;
    traits.sorts = true;
    return traits;
  }

  static std::uint32_t host_group(const Chain& chain, std::uint32_t heat) {
    return chain.has_hot && heat == kHottest ? kHotGroup : kFirstGroup;
  }

  static std::uint32_t survivor_group(const Chain& chain, std::uint32_t group) {
    if (group <= kFirstGroup) return kFirstGcGroup;
    // The model does not count a handle's pages, so they keep out of the groups that it has sized.
    if (is_handle_group(group)) return chain.sized > kFirstGcGroup ? chain.sized : kFirstGcGroup;
    return group < chain.last ? group + 1 : chain.last;
  }

  // Empty superblocks come first, then the oldest of a group that has outgrown its size, then the
  // rest by cost and benefit. A group within its size competes at a handicap: were it left alone, a
  // plan that is a little wrong could leave the last group nothing to free.
  static std::uint64_t victim_score(const VictimView& victim) {
    constexpr std::uint64_t kRank = std::uint64_t{1} << 60U;
    constexpr std::uint64_t kPatience = 4;
    const std::uint64_t freed = freed_by(victim);
    if (victim.forced) return freed;
    if (victim.valid_pages == 0) return 3 * kRank;
    if (is_dying(victim)) return kLastResort;
    if (victim.is_over_size) return 2 * kRank + victim.age;
    const std::uint64_t worth =
        (freed << 16U) / (victim.pages + victim.valid_pages) * (victim.age >> 4U);
    return freed + (victim.is_sized ? worth / kPatience : worth);
  }

  // Turns cap the rate of programs, so they stop while writes are piling up.
  static bool has_turn(const TurnView& turn) {
    return turn.running == 0 || turn.writers_wait || 2 * turn.occupied_pages > turn.buffer_pages;
  }

  static bool rebuilds(const RebuildView& read) {
    return read.helpers_wait + read.extra_ns < read.direct_wait;
  }

  // Pages in order may straddle one more sense than they fill. Rewriting must halve even that.
  static bool sorts(const ScatterView& scatter) {
    return scatter.senses * scatter.pages_per_sense > 2 * (scatter.pages + scatter.pages_per_sense);
  }
};

// A baseline: MiDAS's fall-back alone. It has the chain, with no hot group and no sizes.
struct OmniMida : Omni {
  static constexpr LogTraits traits() {
    LogTraits traits = Omni::traits();
    traits.name = "omni-mida";
    traits.sizes_groups = false;
    return traits;
  }
};

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
