// The cycles that the LZ4 decompressor's twin takes for one block.
#pragma once

#include <cstdint>
#include <span>

#include "sim/kernels/harness.hpp"

namespace omniflash::sim {

// Assumed until the twin exists: its target of 6.5 bytes a clock.
inline std::uint64_t lz4_decompress_cycles(const KernelParams& /*params*/,
                                           std::span<const Bytes> /*input*/,
                                           const KernelResult& result) {
  return 16 + result.output.size() * 2 / 13;
}

}  // namespace omniflash::sim
