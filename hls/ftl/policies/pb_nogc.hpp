// Baseline: `pb` with collections that take no time. Unlike `nogc`, it runs on a drive without
// RAIN.
#pragma once

#include "hls/ftl/policies/pb.hpp"

namespace omniflash {
namespace ftl {

struct PlaneBlockingNoGc : PlaneBlocking {
  static constexpr Traits traits() {
    Traits traits = PlaneBlocking::traits();
    traits.name = "pb-nogc";
    traits.untimed_gc = true;
    return traits;
  }
};

template <>
struct Registered<9> {
  using Policy = PlaneBlockingNoGc;
};

}  // namespace ftl
}  // namespace omniflash
