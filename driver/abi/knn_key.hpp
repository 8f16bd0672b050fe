// The arithmetic that turns a query and a row into a key, where lower is nearer. The host and the
// device both use exactly this, so their partial results merge to the same answer however a scan
// is split between them.
#pragma once

#include <cstdint>
#include <cstring>

#include "driver/abi/knn.hpp"
#include "driver/abi/units.hpp"

namespace omniflash {

// Cosine ranks by dot² / |row|² with the sign of the dot product, which needs no square root. The
// quotient is rounded down, so equal cosines get equal keys and order is never reversed.
constexpr unsigned kKnnIntCosineFractionBits = 34;
constexpr unsigned kKnnFloatCosineFractionBits = 24;
constexpr unsigned kKnnFloatCosineExponentOffset = 256;

// The key of a similarity, which is nearer the larger it is.
constexpr std::int64_t knn_similarity_key(bool positive, std::uint64_t magnitude) {
  return static_cast<std::int64_t>(positive ? ~magnitude : magnitude);
}

// `norm` is |row|². The key for L2 leaves out |query|², which is the same for every row.
constexpr std::int64_t knn_int_key(KnnMetric metric, std::int64_t dot, std::int64_t norm) {
  if (metric == KnnMetric::kL2) return norm - 2 * dot;
  if (metric == KnnMetric::kInnerProduct) return -dot;
  if (norm == 0) return 0;
  const std::int64_t square = dot * dot;
  const std::int64_t unit = std::int64_t{1} << kKnnIntCosineFractionBits;
  return knn_similarity_key(dot > 0, square / norm * unit + square % norm * unit / norm);
}

inline std::uint32_t knn_float_bits(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

constexpr std::uint32_t kKnnFloatExponentMask = 0x7F800000;

inline bool knn_is_finite(float value) {
  return (knn_float_bits(value) & kKnnFloatExponentMask) != kKnnFloatExponentMask;
}

// FPGA float cores have no subnormal numbers, so every operand and result passes through this.
inline float knn_flush(float value) {
  constexpr float kSmallestNormal = 1.17549435e-38F;
  return __builtin_fabsf(value) < kSmallestNormal ? 0.0F : value;
}

constexpr unsigned kKnnFloatLanes = kBeatBytes / sizeof(float);
using KnnFloatBeat = float[kKnnFloatLanes];

// Sums one beat's products, or its squared differences, by adding its halves together four times.
// The operands are already flushed.
template <bool Differences>
float knn_beat_sum(const KnnFloatBeat& a, const KnnFloatBeat& b) {
  float terms[16];
  float eight[8];
  float four[4];
  for (unsigned i = 0; i < 16; ++i) {
    terms[i] = knn_flush(Differences ? (a[i] - b[i]) * (a[i] - b[i]) : a[i] * b[i]);
  }
  for (unsigned i = 0; i < 8; ++i) eight[i] = knn_flush(terms[i] + terms[i + 8]);
  for (unsigned i = 0; i < 4; ++i) four[i] = knn_flush(eight[i] + eight[i + 4]);
  return knn_flush(knn_flush(four[0] + four[2]) + knn_flush(four[1] + four[3]));
}

// Adds a row's beat sums pairwise: neighbours first, then neighbouring pairs, and so on. No adder
// waits for its own result, so hardware takes a beat every clock.
class KnnPairwiseSum {
 public:
  static constexpr unsigned kLevels = 8;

  // Beats come in order from 0. What the row's last one returns is the row's sum.
  float add(float value, unsigned beat, bool last) {
    for (unsigned level = 0; level < kLevels; ++level) {
      if ((beat >> level & 1U) != 0) {
        value = knn_flush(pending_[level] + value);
      } else if (!last) {
        pending_[level] = value;
        break;
      }
    }
    return value;
  }

 private:
  float pending_[kLevels] = {};
};

// dot² / norm as a 10-bit exponent and a 24-bit fraction, which can neither overflow nor underflow.
inline std::uint64_t knn_float_cosine_magnitude(std::uint32_t dot, std::uint32_t norm) {
  if (dot == 0 || norm == 0) return 0;
  constexpr std::uint64_t kOne = 1U << 23U;
  const std::uint64_t dot_mantissa = kOne + dot % kOne;
  const std::uint64_t quotient = dot_mantissa * dot_mantissa * 4 / (kOne + norm % kOne);
  const unsigned shift = quotient >= 8 * kOne ? 2 : quotient >= 4 * kOne ? 1 : 0;
  const std::uint64_t exponent =
      kKnnFloatCosineExponentOffset + 2 * (dot / kOne) - norm / kOne + shift;
  return exponent << kKnnFloatCosineFractionBits | (quotient >> shift) % (2 * kOne);
}

// `sum` is the squared distance for L2, and otherwise the dot product. Only cosine reads `norm`.
inline std::int64_t knn_float_key(KnnMetric metric, float sum, float norm) {
  const std::uint32_t magnitude = knn_float_bits(sum) & 0x7FFFFFFFU;
  if (metric == KnnMetric::kL2) return magnitude;
  if (metric == KnnMetric::kInnerProduct) return knn_similarity_key(sum > 0, magnitude);
  return knn_similarity_key(sum > 0 && norm > 0,
                            knn_float_cosine_magnitude(magnitude, knn_float_bits(norm)));
}

}  // namespace omniflash
