// Baseline: `omni` with collections that take no time, which shows what GC still costs it.
#pragma once

#include "hls/ftl/policies/omni.hpp"

namespace omniflash {
namespace ftl {

struct OmniNoGc : Omni {
  static constexpr Traits traits() {
    Traits traits = Omni::traits();
    traits.name = "omni-nogc";
    traits.untimed_gc = true;
    return traits;
  }
};

template <>
struct Registered<8> {
  using Policy = OmniNoGc;
};

}  // namespace ftl
}  // namespace omniflash
