#include "hls/ftl/policy.hpp"

#include <type_traits>

#include "hls/ftl/policies/registry.hpp"

namespace omniflash {
namespace ftl {
namespace {

struct Unregistered : Base {
  static constexpr Traits traits() { return {}; }
};

template <std::uint32_t Number>
using PolicyAt = std::conditional_t<std::is_void<typename Registered<Number>::Policy>::value,
                                    Unregistered, typename Registered<Number>::Policy>;

// Unrolls into one comparison for each policy, so no call is indirect.
template <std::uint32_t Number = 0>
struct Select {
  template <typename Hook>
  static auto call(std::uint32_t policy, Hook hook) {
    return policy == Number ? hook(PolicyAt<Number>{}) : Select<Number + 1>::call(policy, hook);
  }
};

template <>
struct Select<kMaxPolicies> {
  template <typename Hook>
  static auto call(std::uint32_t /*policy*/, Hook hook) {
    return hook(Unregistered{});
  }
};

}  // namespace

Traits traits_of(std::uint32_t policy) {
  return Select<>::call(policy, [](auto chosen) { return chosen.traits(); });
}

std::uint64_t victim_score(std::uint32_t policy, const BlockView& block) {
  return Select<>::call(policy, [&](auto chosen) { return chosen.victim_score(block); });
}

bool wants_collection(std::uint32_t policy, const SpaceView& space) {
  return Select<>::call(policy, [&](auto chosen) { return chosen.wants_collection(space); });
}

std::uint32_t collections_at_once(std::uint32_t policy, const SpaceView& space) {
  return Select<>::call(policy, [&](auto chosen) { return chosen.collections_at_once(space); });
}

bool wants_flush(std::uint32_t policy, const LoadView& load) {
  return Select<>::call(policy, [&](auto chosen) { return chosen.wants_flush(load); });
}

Decision next_work(std::uint32_t policy, const PlaneView& plane) {
  return Select<>::call(policy, [&](auto chosen) { return chosen.next_work(plane); });
}

Members to_regenerate(std::uint32_t policy, const StripeView& stripe) {
  return Select<>::call(policy, [&](auto chosen) { return chosen.to_regenerate(stripe); });
}

}  // namespace ftl
}  // namespace omniflash
