// Rotating GC: the planes of a group take turns, so a read meets at most one collection.
#pragma once

#include "hls/ftl/policies/gtr.hpp"

namespace omniflash {
namespace ftl {

struct RotatingGc : GcTolerantRead {
  static constexpr Traits traits() {
    Traits traits = GcTolerantRead::traits();
    traits.name = "rgc";
    traits.rotates = true;
    return traits;
  }
};

template <>
struct Registered<3> {
  using Policy = RotatingGc;
};

}  // namespace ftl
}  // namespace omniflash
