// A vendor's drive: greedy GC that keeps its copies apart from host data, reads that go first and
// suspend what is in their way, and parity only for faults.
#pragma once

#include "hls/ftl/log/hooks.hpp"

namespace omniflash {
namespace ftl {
namespace log {

struct Conventional {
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

  static std::uint64_t victim_score(const VictimView& victim) {
    return victim.pages > victim.valid_pages ? victim.pages - victim.valid_pages : 0;
  }

  static bool has_turn(const TurnView& /*turn*/) { return true; }

  static bool rebuilds(const RebuildView& /*read*/) { return false; }
};

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
