#include "host/kernels/knn_exact.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "driver/abi/knn_key.hpp"

namespace omniflash {
namespace {

// Loads one beat of a vector, with zeros past its end.
template <typename Element, std::size_t Lanes>
void load_beat(const std::byte* vector, std::size_t bytes, std::size_t offset,
               Element (&values)[Lanes]) {
  if (offset + kBeatBytes <= bytes) {
    std::memcpy(values, vector + offset, kBeatBytes);
  } else {
    std::memset(values, 0, kBeatBytes);
    std::memcpy(values, vector + offset, bytes - offset);
  }
}

template <typename Element>
std::int64_t int_key(const KnnShape& shape, const std::byte* query, const std::byte* row) {
  std::int32_t dot = 0;
  std::int32_t norm = 0;
  for (std::size_t offset = 0; offset < shape.dimension; offset += kBeatBytes) {
    Element a[kBeatBytes];
    Element b[kBeatBytes];
    load_beat(query, shape.dimension, offset, a);
    load_beat(row, shape.dimension, offset, b);
    for (unsigned i = 0; i < kBeatBytes; ++i) {
      dot += a[i] * b[i];
      norm += b[i] * b[i];
    }
  }
  return knn_int_key(shape.metric, dot, norm);
}

template <bool Differences>
float float_sum(std::size_t bytes, const std::byte* left, const std::byte* right) {
  KnnPairwiseSum partial;
  float sum = 0;
  for (std::size_t offset = 0; offset < bytes; offset += kBeatBytes) {
    KnnFloatBeat a;
    KnnFloatBeat b;
    load_beat(left, bytes, offset, a);
    load_beat(right, bytes, offset, b);
    for (float& value : a) value = knn_flush(value);
    for (float& value : b) value = knn_flush(value);
    sum = partial.add(knn_beat_sum<Differences>(a, b), offset / kBeatBytes,
                      offset + kBeatBytes >= bytes);
  }
  return sum;
}

std::optional<std::int64_t> float_key(const KnnShape& shape, const std::byte* query,
                                      const std::byte* row) {
  const std::size_t bytes = shape.dimension * sizeof(float);
  const float sum = shape.metric == KnnMetric::kL2 ? float_sum<true>(bytes, row, query)
                                                   : float_sum<false>(bytes, row, query);
  const float norm = shape.metric == KnnMetric::kCosine ? float_sum<false>(bytes, row, row) : 0;
  if (!knn_is_finite(sum) || !knn_is_finite(norm)) return std::nullopt;
  return knn_float_key(shape.metric, sum, norm);
}

// The inverse of knn_float_cosine_magnitude.
double float_cosine_ratio(std::uint64_t magnitude) {
  if (magnitude == 0) return 0;
  constexpr std::uint64_t kOne = 1U << kKnnFloatCosineFractionBits;
  constexpr int kBias = kKnnFloatCosineExponentOffset + 128 + kKnnFloatCosineFractionBits;
  return std::ldexp(static_cast<double>(kOne + magnitude % kOne),
                    static_cast<int>(magnitude / kOne) - kBias);
}

}  // namespace

std::optional<std::int64_t> knn_exact_key(const KnnShape& shape, const std::byte* query,
                                          const std::byte* row) {
  if (shape.type == KnnType::kUint8) return int_key<std::uint8_t>(shape, query, row);
  if (shape.type == KnnType::kInt8) return int_key<std::int8_t>(shape, query, row);
  return float_key(shape, query, row);
}

std::optional<std::int64_t> knn_exact_float_key(const KnnShape& shape, const float* query,
                                                const float* row) {
  return float_key(shape, reinterpret_cast<const std::byte*>(query),
                   reinterpret_cast<const std::byte*>(row));
}

// A float sum of n terms, in any order, is off by at most n × 2^-24 of the sum of their sizes.
// `error` is twice that, with room for the exact key's rounding and for the test's own.
KnnLine knn_safe_line(const KnnShape& shape, std::int64_t worst, double query_norm) {
  const double value = knn_key_value(shape, worst, query_norm);
  const double error = (shape.dimension + 32) * 0x1p-23;
  double slope = -error * std::sqrt(query_norm) - kKnnFlushError;
  double offset = 0;
  if (shape.metric == KnnMetric::kL2) {
    slope = 0.5 - error;
    offset = slope * query_norm - value / 2;
  } else if (shape.metric == KnnMetric::kInnerProduct) {
    offset = value - std::abs(value) * 0x1p-22;
  } else {
    // An integer key drops up to 2^-34 of value², and so up to 2^-17 of value.
    slope += value - error * std::abs(value) - (knn_ranks_floats(shape) ? 0 : 0x1p-16);
  }
  return {slope, offset - kKnnFlushError};
}

double knn_key_value(const KnnShape& shape, std::int64_t key, double query_norm) {
  const bool is_float = knn_ranks_floats(shape);
  if (!is_float && shape.metric == KnnMetric::kL2) return static_cast<double>(key) + query_norm;
  if (!is_float && shape.metric == KnnMetric::kInnerProduct) return static_cast<double>(-key);

  const auto magnitude = static_cast<std::uint64_t>(key < 0 ? ~key : key);
  double value = 0;
  if (shape.metric != KnnMetric::kCosine) {
    value = std::bit_cast<float>(static_cast<std::uint32_t>(magnitude));
  } else if (is_float) {
    value = std::sqrt(float_cosine_ratio(magnitude));
  } else {
    value = std::sqrt(std::ldexp(static_cast<double>(magnitude), -int{kKnnIntCosineFractionBits}));
  }
  return shape.metric == KnnMetric::kL2 || key <= 0 ? value : -value;
}

double knn_distance(const KnnShape& shape, std::int64_t key, double query_norm) {
  const double value = knn_key_value(shape, key, query_norm);
  if (shape.metric != KnnMetric::kCosine) return value;
  return query_norm == 0 ? 1 : std::clamp(1 - value / std::sqrt(query_norm), 0.0, 2.0);
}

}  // namespace omniflash
