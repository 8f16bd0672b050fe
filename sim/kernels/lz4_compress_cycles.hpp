// What the model charges for one message through the LZ4 compressor.
#pragma once

#include <cstdint>
#include <span>

#include "sim/kernels/harness.hpp"

namespace omniflash::sim {

// Assumed: the target of 6 bytes a clock, until there is a twin to measure.
inline std::uint64_t lz4_compress_cycles(const KernelParams& /*params*/,
                                         std::span<const Bytes> input,
                                         const KernelResult& /*result*/) {
  std::uint64_t bytes = 0;
  for (const Bytes piece : input) bytes += piece.size();
  return 32 + bytes / 6;
}

}  // namespace omniflash::sim
