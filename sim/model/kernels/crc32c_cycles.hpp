// What the CRC32C twin takes for one message: a clock for each beat, and its pipeline.
#pragma once

#include "sim/model/kernels/beats.hpp"

namespace omniflash::sim {

inline std::uint64_t crc32c_cycles(const KernelParams&, std::span<const Bytes> input,
                                   const KernelResult&) {
  constexpr std::uint64_t kLatencyCycles = 10;
  return message_beats(input) + kLatencyCycles;
}

}  // namespace omniflash::sim
