// The whole of Yan et al.'s Tiny-Tail Flash: the above, and flushes that go around collections.
#pragma once

#include "hls/ftl/policies/rgc.hpp"

namespace omniflash {
namespace ftl {

struct TinyTail : RotatingGc {
  static constexpr Traits traits() {
    Traits traits = RotatingGc::traits();
    traits.name = "ttflash";
    traits.tolerant_flush = true;
    return traits;
  }
};

template <>
struct Registered<4> {
  using Policy = TinyTail;
};

}  // namespace ftl
}  // namespace omniflash
