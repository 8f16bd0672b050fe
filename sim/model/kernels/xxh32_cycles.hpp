// What the XXH32 twin takes for one message: a clock for each stripe, and its pipeline.
#pragma once

#include "driver/abi/xxh32.hpp"
#include "sim/model/kernels/harness.hpp"

namespace omniflash::sim {

inline std::uint64_t xxh32_cycles(const KernelParams&, std::span<const Bytes> input,
                                  const KernelResult&) {
  constexpr std::uint64_t kLatencyCycles = 5;
  std::uint64_t bytes = 0;
  for (const Bytes piece : input) bytes += piece.size();
  return bytes / kXxh32StripeBytes + kLatencyCycles;
}

}  // namespace omniflash::sim
