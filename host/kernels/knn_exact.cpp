#include "host/kernels/knn_exact.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "driver/abi/knn_key.hpp"

// Highway compiles the sums once for each instruction set. Their order is fixed, so all agree.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/kernels/knn_exact.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace omniflash::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, kKnnFloatLanes>;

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

template <typename Tag>
HWY_INLINE hn::Vec<Tag> flush(Tag tag, hn::Vec<Tag> values) {
  const auto smallest = hn::Set(tag, std::numeric_limits<float>::min());
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(values), smallest), values);
}

// Flushed squares add up to nothing that needs flushing.
template <bool Squares, typename Tag>
HWY_INLINE hn::Vec<Tag> add(Tag tag, hn::Vec<Tag> a, hn::Vec<Tag> b) {
  return Squares ? hn::Add(a, b) : flush(tag, hn::Add(a, b));
}

// These two are knn_beat_sum, which adds a beat's halves together until one value is left. The
// first does so until one vector is.
template <bool Differences, std::size_t First = 0, std::size_t Step = hn::MaxLanes(Floats())>
HWY_INLINE hn::Vec<Floats> fold_beat(const float* left, const float* right) {
  constexpr Floats kTag;
  if constexpr (Step < kKnnFloatLanes) {
    return add<Differences>(kTag, fold_beat<Differences, First, 2 * Step>(left, right),
                            fold_beat<Differences, First + Step, 2 * Step>(left, right));
  } else {
    const auto a = flush(kTag, hn::LoadU(kTag, left + First));
    const auto b = flush(kTag, hn::LoadU(kTag, right + First));
    return flush(kTag, Differences ? hn::Mul(hn::Sub(a, b), hn::Sub(a, b)) : hn::Mul(a, b));
  }
}

template <bool Squares, typename Tag>
HWY_INLINE float fold_vector(Tag, hn::Vec<Tag> values) {
  if constexpr (hn::MaxLanes(Tag()) == 1) {
    return hn::GetLane(values);
  } else {
    constexpr hn::Half<Tag> kHalf;
    const auto sums = add<Squares>(kHalf, LowerHalf(kHalf, values), UpperHalf(kHalf, values));
    return fold_vector<Squares>(kHalf, sums);
  }
}

// The beats' sums are added as KnnPairwiseSum does: neighbours, then neighbouring pairs, and so on.
template <bool Differences>
float float_sum(std::size_t dimension, const float* left, const float* right) {
  float sums[kKnnMaxDimension / kKnnFloatLanes];
  std::size_t count = 0;
  std::size_t done = 0;
  for (; done + kKnnFloatLanes <= dimension; done += kKnnFloatLanes) {
    sums[count++] =
        fold_vector<Differences>(Floats(), fold_beat<Differences>(left + done, right + done));
  }
  if (done < dimension || count == 0) {
    KnnFloatBeat a = {};
    KnnFloatBeat b = {};
    std::copy(left + done, left + dimension, a);
    std::copy(right + done, right + dimension, b);
    sums[count++] = fold_vector<Differences>(Floats(), fold_beat<Differences>(a, b));
  }
  for (std::size_t step = 1; step < count; step *= 2) {
    for (std::size_t at = 0; at + step < count; at += 2 * step) {
      sums[at] = knn_flush(sums[at] + sums[at + step]);
    }
  }
  return sums[0];
}

}  // namespace

HWY_FLATTEN std::optional<std::int64_t> float_key(const KnnShape& shape, const float* query,
                                                  const float* row) {
  const std::size_t count = shape.dimension;
  const float sum = shape.metric == KnnMetric::kL2 ? float_sum<true>(count, row, query)
                                                   : float_sum<false>(count, row, query);
  const float norm = shape.metric == KnnMetric::kCosine ? float_sum<false>(count, row, row) : 0;
  if (!knn_is_finite(sum) || !knn_is_finite(norm)) return std::nullopt;
  return knn_float_key(shape.metric, sum, norm);
}

HWY_FLATTEN std::int64_t integer_key(const KnnShape& shape, const std::byte* query,
                                     const std::byte* row) {
  return shape.type == KnnType::kUint8 ? int_key<std::uint8_t>(shape, query, row)
                                       : int_key<std::int8_t>(shape, query, row);
}

}  // namespace omniflash::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace omniflash {

HWY_EXPORT(float_key);
HWY_EXPORT(integer_key);

namespace {

// The inverse of knn_float_cosine_magnitude.
double float_cosine_ratio(std::uint64_t magnitude) {
  if (magnitude == 0) return 0;
  constexpr std::uint64_t kOne = 1U << kKnnFloatCosineFractionBits;
  constexpr int kBias = kKnnFloatCosineExponentOffset + 128 + kKnnFloatCosineFractionBits;
  return std::ldexp(static_cast<double>(kOne + magnitude % kOne),
                    static_cast<int>(magnitude / kOne) - kBias);
}

}  // namespace

std::int64_t knn_exact_int_key(const KnnShape& shape, const std::byte* query,
                               const std::byte* row) {
  return HWY_DYNAMIC_DISPATCH(integer_key)(shape, query, row);
}

std::optional<std::int64_t> knn_exact_float_key(const KnnShape& shape, const float* query,
                                                const float* row) {
  return HWY_DYNAMIC_DISPATCH(float_key)(shape, query, row);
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
#endif
