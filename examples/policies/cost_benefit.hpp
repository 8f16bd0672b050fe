// An example policy: `omni` with the cost-benefit victim choice of Rosenblum and Ousterhout's LFS.
//
// To try it, copy this file to hls/ftl/policies/, include it in registry.hpp there, and run `make`.
#pragma once

#include "hls/ftl/policies/omni.hpp"

namespace omniflash {
namespace ftl {

struct CostBenefit : Omni {
  static constexpr Traits traits() {
    Traits traits = Omni::traits();
    traits.name = "cost-benefit";
    return traits;
  }

  // Space freed from an old block stays free for longer, so it is worth more copying.
  static std::uint64_t victim_score(const BlockView& block) {
    return block.age * (block.pages - block.valid_pages) / (block.pages + block.valid_pages);
  }
};

// Numbers from 16 up are left for your own policies.
template <>
struct Registered<16> {
  using Policy = CostBenefit;
};

}  // namespace ftl
}  // namespace omniflash
