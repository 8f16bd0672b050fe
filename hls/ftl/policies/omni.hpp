// Ours.
#pragma once

#include "hls/ftl/policies/ttflash.hpp"

namespace omniflash {
namespace ftl {

struct Omni : TinyTail {
  static constexpr Traits traits() {
    Traits traits = TinyTail::traits();
    traits.name = "omni";
    traits.yields = true;
    return traits;
  }
};

template <>
struct Registered<5> {
  using Policy = Omni;
};

}  // namespace ftl
}  // namespace omniflash
