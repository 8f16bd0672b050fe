// Baseline: the paper's drive, with collections that take no time.
#pragma once

#include "hls/ftl/policies/ttflash.hpp"

namespace omniflash {
namespace ftl {

struct NoGc : TinyTail {
  static constexpr Traits traits() {
    Traits traits = TinyTail::traits();
    traits.name = "nogc";
    traits.untimed_gc = true;
    return traits;
  }
};

template <>
struct Registered<7> {
  using Policy = NoGc;
};

}  // namespace ftl
}  // namespace omniflash
