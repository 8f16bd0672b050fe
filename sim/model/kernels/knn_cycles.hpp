// What the KNN twins take for a message: the slower of their input and their sorted lists, which
// work side by side, and then the time to drain and to give the lists out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "hls/kernels/knn/knn.hpp"
#include "sim/model/kernels/harness.hpp"

namespace omniflash::sim {

// An insertion rewrites its list eight entries a clock, and takes at least three clocks.
constexpr std::uint64_t knn_insertion_cycles(std::uint32_t length) {
  return std::max(3U, (length + 7) / 8);
}

// When a list engine that serves `lists` lists is done. Until they are full it takes every row,
// and so may have to wait for one.
inline std::uint64_t knn_sorting_cycles(const kernels::KnnActivity& did, std::uint64_t each_row,
                                        std::uint64_t lists, std::uint64_t insertions) {
  std::uint64_t cycles = 0;
  for (std::uint32_t row = did.rows_before; row < did.shape.k && insertions >= lists; ++row) {
    cycles += std::max(each_row, lists * knn_insertion_cycles(row + 1));
    insertions -= lists;
  }
  return cycles + insertions * knn_insertion_cycles(did.shape.k);
}

// `kernel` has just run the message. One that suspends its scan is charged for its own insertions,
// though the twin may finish them during the next.
template <typename Scorer>
std::uint64_t knn_cycles(const KernelParams& params, std::span<const Bytes> input,
                         const KernelResult& result, const kernels::Knn<Scorer>& kernel) {
  // The float twin takes its queries in turn, and has one list engine for them all.
  constexpr bool kInTurn = Scorer::kKernel == KernelId::kKnnFloat;
  constexpr std::uint64_t kControlCycles = 3;
  constexpr std::uint64_t kDrainCycles = kInTurn ? 121 : 38;
  constexpr std::uint64_t kDivideCycles = kInTurn ? 32 : 66;

  if (result.status.code == KernelCode::kBadParams) {
    std::uint64_t bytes = 0;
    for (const Bytes piece : input) bytes += piece.size();
    return kControlCycles + bytes / kBeatBytes;
  }
  const kernels::KnnActivity& did = kernel.activity();
  const std::uint64_t beats = (knn_vector_bytes(did.shape) + kBeatBytes - 1) / kBeatBytes;
  const std::uint64_t loading = (params.word[3] & kKnnResume) != 0 ? 0 : did.queries * beats;
  const std::uint64_t each_row =
      beats * (kInTurn ? did.queries : 1) + (did.shape.row_headers ? 1 : 0);

  std::uint64_t insertions = 0;
  for (const std::uint64_t count : did.insertions) {
    insertions = kInTurn ? insertions + count : std::max(insertions, count);
  }
  const std::uint64_t sorting =
      knn_sorting_cycles(did, each_row, kInTurn ? did.queries : 1, insertions);
  const std::uint64_t scanning = kControlCycles + loading + std::max(did.rows * each_row, sorting);
  if ((params.word[3] & kKnnSuspend) != 0) return scanning;

  // A clock for each entry, and one more for each beat.
  const std::uint64_t output = result.output.size() / sizeof(KnnEntry) * 5 / 4;
  const bool divides = did.shape.metric == KnnMetric::kCosine;
  return scanning + kDrainCycles + (divides ? kDivideCycles : 0) + output;
}

}  // namespace omniflash::sim
