// What the KNN twins take for a message.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "hls/kernels/knn/knn.hpp"
#include "sim/kernels/harness.hpp"

namespace omniflash::sim {

// `kernel` has just run the message. Assumed: a piece of a row every clock.
template <typename Scorer>
std::uint64_t knn_cycles(const KernelParams& /*params*/, std::span<const Bytes> /*input*/,
                         const KernelResult& result, const kernels::Knn<Scorer>& kernel) {
  const kernels::KnnActivity& did = kernel.activity();
  const std::uint64_t beats = (knn_vector_bytes(did.shape) + kBeatBytes - 1) / kBeatBytes;
  const std::uint64_t passes = Scorer::kKernel == KernelId::kKnnFloat ? did.queries : 1;
  return 1 + did.rows * beats * passes + result.output.size() / sizeof(KnnEntry);
}

}  // namespace omniflash::sim
