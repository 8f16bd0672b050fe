// What the screen's twin takes for a message: a clock for each step of a query or a row, and then
// the time for the last row to pass through.
#pragma once

#include <cstdint>
#include <span>

#include "driver/abi/knn_screen.hpp"
#include "sim/model/kernels/beats.hpp"

namespace omniflash::sim {

inline std::uint64_t knn_screen_cycles(const KernelParams& params, std::span<const Bytes> input,
                                       const KernelResult& result) {
  constexpr std::uint64_t kControlCycles = 5;
  constexpr std::uint64_t kDrainCycles = 47;
  if (result.status.code != KernelCode::kOk) return kControlCycles + message_beats(input);
  const std::uint64_t steps = knn_screen_steps(params.word[0]);
  const std::uint64_t each_row = steps + ((params.word[3] & kKnnScreenRowHeaders) != 0 ? 1 : 0);
  const std::uint64_t rows = result.status.value;
  return kControlCycles + params.word[2] * (1 + steps) + rows * each_row +
         (rows != 0 ? kDrainCycles : 0);
}

}  // namespace omniflash::sim
