// Plane-blocking GC: copyback stays inside the plane, so the channel serves the other planes.
#pragma once

#include "hls/ftl/policies/base.hpp"

namespace omniflash {
namespace ftl {

struct PlaneBlocking : Base {
  static constexpr Traits traits() {
    Traits traits = Base::traits();
    traits.name = "pb";
    traits.uses_rain = true;
    traits.blocks_channel = false;
    return traits;
  }
};

template <>
struct Registered<1> {
  using Policy = PlaneBlocking;
};

}  // namespace ftl
}  // namespace omniflash
