// Which kernels each of dispatch's lanes has. rtl/shell/compute_lanes.sv follows this.
#pragma once

#include <cstdint>

#include "driver/abi/ports.hpp"

namespace omniflash {

constexpr bool is_on_every_lane(KernelId kernel) {
  return kernel == KernelId::kLz4Compress || kernel == KernelId::kLz4Decompress;
}

// Any other kernel has one engine. Grep's lies apart, so that it can work beside the checksums.
constexpr std::uint8_t home_lane(KernelId kernel) { return kernel == KernelId::kGrep ? 1 : 0; }

constexpr std::uint32_t engines_of(KernelId kernel) {
  return is_on_every_lane(kernel) ? kComputeLanes : 1;
}

}  // namespace omniflash
