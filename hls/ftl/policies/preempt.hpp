// Baseline: a collection lets waiting reads in between its pages, until space runs short.
#pragma once

#include "hls/ftl/policies/base.hpp"

namespace omniflash {
namespace ftl {

struct Preemptive : Base {
  static constexpr Traits traits() {
    Traits traits = Base::traits();
    traits.name = "preempt";
    traits.yields = true;
    return traits;
  }
};

template <>
struct Registered<6> {
  using Policy = Preemptive;
};

}  // namespace ftl
}  // namespace omniflash
