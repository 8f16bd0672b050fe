// What the RAIN twin takes for one message: a clock for each beat, and its pipeline.
#pragma once

#include "sim/model/kernels/beats.hpp"

namespace omniflash::sim {

inline std::uint64_t rain_cycles(const KernelParams&, std::span<const Bytes> input,
                                 const KernelResult&) {
  constexpr std::uint64_t kLatencyCycles = 2;
  return message_beats(input) + kLatencyCycles;
}

}  // namespace omniflash::sim
