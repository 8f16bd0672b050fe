// Baseline: no parity, and a collection holds only its plane. It lets reads in between its pages
// and, on NAND that can, is suspended for them. What `omni` gains over this is parity's doing.
#pragma once

#include "hls/ftl/policies/preempt.hpp"

namespace omniflash {
namespace ftl {

struct Suspending : Preemptive {
  static constexpr Traits traits() {
    Traits traits = Preemptive::traits();
    traits.name = "suspend";
    traits.blocks_channel = false;
    return traits;
  }
};

template <>
struct Registered<10> {
  using Policy = Suspending;
};

}  // namespace ftl
}  // namespace omniflash
