// A vendor's drive: greedy GC that keeps its copies apart from host data, reads that go first and
// suspend what is in their way, and parity only for faults.
#pragma once

#include "hls/ftl/log/hooks.hpp"

namespace omniflash {
namespace ftl {
namespace log {

struct Conventional {
  static constexpr std::uint64_t kLastResort = 1;

  static constexpr LogTraits traits() {
    LogTraits traits{};
    traits.name = "conventional";
    traits.groups = kFewestGroups;
    return traits;
  }

  static std::uint32_t host_group(const Chain& /*chain*/, std::uint32_t /*heat*/) {
    return kFirstGroup;
  }

  static std::uint32_t survivor_group(const Chain& /*chain*/, std::uint32_t /*group*/) {
    return kFirstGcGroup;
  }

  static std::uint64_t freed_by(const VictimView& victim) {
    return victim.pages > victim.valid_pages ? victim.pages - victim.valid_pages : 0;
  }

  // A handle's pages are meant to die together. If its stale ones have lived nearly all of its age,
  // the rest are about to follow, and their copies would only be garbage somewhere else.
  static bool is_dying(const VictimView& victim) {
    return victim.has_handle && !victim.forced && victim.valid_pages != 0 &&
           freed_by(victim) != 0 && victim.lived > freed_by(victim) * (victim.age - victim.age / 8);
  }

  static std::uint64_t victim_score(const VictimView& victim) {
    return is_dying(victim) ? kLastResort : freed_by(victim);
  }

  static bool has_turn(const TurnView& /*turn*/) { return true; }

  static bool rebuilds(const RebuildView& /*read*/) { return false; }

  static bool sorts(const ScatterView& /*scatter*/) { return false; }
};

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
