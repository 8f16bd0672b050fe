#include "hls/kernels/knn/scorers.hpp"

#include <cstring>

namespace omniflash {
namespace kernels {
namespace {

using IntBeat = std::int16_t[kBeatBytes];

void widen(KnnType type, const KnnPiece& __restrict piece, IntBeat& __restrict values) {
#pragma HLS INLINE
  const std::int16_t sign = type == KnnType::kInt8 ? 0x80 : 0;
  for (unsigned i = 0; i < kBeatBytes; ++i) {
#pragma HLS UNROLL
    values[i] = static_cast<std::int16_t>((piece[i] ^ sign) - sign);
  }
}

std::int32_t dot(const IntBeat& a, const IntBeat& b) {
#pragma HLS INLINE
  std::int32_t sum = 0;
  for (unsigned i = 0; i < kBeatBytes; ++i) {
#pragma HLS UNROLL
    sum += a[i] * b[i];
  }
  return sum;
}

void to_floats(const KnnPiece& piece, KnnFloatBeat& values) {
#pragma HLS INLINE
  std::memcpy(values, piece, kBeatBytes);
  for (float& value : values) {
#pragma HLS UNROLL
    value = knn_flush(value);
  }
}

}  // namespace

void KnnIntScorer::load(const KnnShape& shape, unsigned query, unsigned beat,
                        const KnnPiece& piece) {
  widen(shape.type, piece, queries_[beat][query]);
}

void KnnIntScorer::add(const KnnShape& shape, unsigned queries, unsigned beat, bool /*last*/,
                       const KnnPiece& piece) {
#pragma HLS PIPELINE II = 1
#pragma HLS ARRAY_PARTITION variable = queries_ complete dim = 2
#pragma HLS ARRAY_RESHAPE variable = queries_ complete dim = 3
#pragma HLS ARRAY_PARTITION variable = dots_ complete
  IntBeat row;
  widen(shape.type, piece, row);
  norm_ = (beat == 0 ? 0 : norm_) + dot(row, row);
  for (unsigned query = 0; query < kKnnMaxQueries && query < queries; ++query) {
#pragma HLS UNROLL
    dots_[query] = (beat == 0 ? 0 : dots_[query]) + dot(row, queries_[beat][query]);
  }
}

void KnnFloatScorer::load(const KnnShape& /*shape*/, unsigned query, unsigned beat,
                          const KnnPiece& piece) {
  to_floats(piece, queries_[beat][query]);
}

void KnnFloatScorer::add(const KnnShape& shape, unsigned queries, unsigned beat, bool last,
                         const KnnPiece& piece) {
#pragma HLS ARRAY_RESHAPE variable = queries_ complete dim = 3
  KnnFloatBeat row;
  to_floats(piece, row);
  norm_ = shape.metric == KnnMetric::kCosine
              ? partial_norm_.add(knn_beat_sum<false>(row, row), beat, last)
              : 0;
  for (unsigned query = 0; query < kKnnMaxQueries && query < queries; ++query) {
#pragma HLS PIPELINE II = 1
    const float sum = shape.metric == KnnMetric::kL2
                          ? knn_beat_sum<true>(row, queries_[beat][query])
                          : knn_beat_sum<false>(row, queries_[beat][query]);
    sums_[query] = partial_sums_[query].add(sum, beat, last);
  }
}

}  // namespace kernels
}  // namespace omniflash
