// The two data paths. Each holds a batch of queries, takes a row piece by piece, and then gives
// the row's key for each query.
#pragma once

#include <cstdint>

#include "driver/abi/knn_key.hpp"
#include "hls/kernels/knn/row_reader.hpp"

namespace omniflash {
namespace kernels {

class KnnIntScorer {
 public:
  static constexpr KernelId kKernel = KernelId::kKnnInt;

  void load(const KnnShape& shape, unsigned query, unsigned beat, const KnnPiece& piece);
  void add(const KnnShape& shape, unsigned queries, unsigned beat, bool last,
           const KnnPiece& piece);
  static bool is_finite(unsigned /*query*/) { return true; }
  std::int64_t key(KnnMetric metric, unsigned query) const {
    return knn_int_key(metric, dots_[query], norm_);
  }

 private:
  std::int16_t queries_[kKnnMaxDimension / kBeatBytes][kKnnMaxQueries][kBeatBytes] = {};
  std::int32_t dots_[kKnnMaxQueries] = {};
  std::int32_t norm_ = 0;
};

class KnnFloatScorer {
 public:
  static constexpr KernelId kKernel = KernelId::kKnnFloat;

  void load(const KnnShape& shape, unsigned query, unsigned beat, const KnnPiece& piece);
  void add(const KnnShape& shape, unsigned queries, unsigned beat, bool last,
           const KnnPiece& piece);
  bool is_finite(unsigned query) const {
    return knn_is_finite(sums_[query]) && knn_is_finite(norm_);
  }
  std::int64_t key(KnnMetric metric, unsigned query) const {
    return knn_float_key(metric, sums_[query], norm_);
  }

 private:
  KnnFloatBeat queries_[kKnnMaxDimension / kKnnFloatLanes][kKnnMaxQueries] = {};
  KnnPairwiseSum partial_sums_[kKnnMaxQueries];
  KnnPairwiseSum partial_norm_;
  float sums_[kKnnMaxQueries] = {};
  float norm_ = 0;
};

}  // namespace kernels
}  // namespace omniflash
