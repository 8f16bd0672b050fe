#include "hls/ftl/log/hooks.hpp"

#include "hls/ftl/log/policies/conventional.hpp"
#include "hls/ftl/log/policies/omni.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

// A new policy gets its number here, below kLogPolicies.
template <typename Hook>
auto call(std::uint32_t policy, Hook hook) {
  if (policy == 0) return hook(Conventional{});
  if (policy == 1) return hook(Omni{});
  return hook(OmniMida{});
}

}  // namespace

LogTraits log_traits(std::uint32_t policy) {
  return call(policy, [](auto chosen) { return chosen.traits(); });
}

std::uint32_t host_group(std::uint32_t policy, const Chain& chain, std::uint32_t heat) {
  return call(policy, [&](auto chosen) { return chosen.host_group(chain, heat); });
}

std::uint32_t survivor_group(std::uint32_t policy, const Chain& chain, std::uint32_t group) {
  return call(policy, [&](auto chosen) { return chosen.survivor_group(chain, group); });
}

std::uint64_t victim_score(std::uint32_t policy, const VictimView& victim) {
  return call(policy, [&](auto chosen) { return chosen.victim_score(victim); });
}

bool has_turn(std::uint32_t policy, const TurnView& turn) {
  return call(policy, [&](auto chosen) { return chosen.has_turn(turn); });
}

bool rebuilds(std::uint32_t policy, const RebuildView& read) {
  return call(policy, [&](auto chosen) { return chosen.rebuilds(read); });
}

bool sorts(std::uint32_t policy, const ScatterView& scatter) {
  return call(policy, [&](auto chosen) { return chosen.sorts(scatter); });
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
