// The screen's arithmetic: a value of any type as a 16-bit integer, and a whole square root.
#pragma once

#include <cstdint>

#include "driver/abi/knn_screen.hpp"

namespace omniflash {
namespace kernels {

// magnitude × 2^(exponent - kKnnScreenUnitScale), rounded towards zero.
struct KnnUnpacked {
  bool negative;
  std::uint32_t exponent;
  std::uint32_t magnitude;  // of 15 bits
};

inline KnnUnpacked knn_unpack(KnnType type, std::uint32_t bits) {
#pragma HLS INLINE
  constexpr std::uint32_t kOne = 1U << 14U;
  if (type == KnnType::kUint8 || type == KnnType::kInt8) {
    const bool negative = type == KnnType::kInt8 && bits >= 128;
    return {negative, kKnnScreenIntegerExponent, (negative ? 256 - bits : bits) << 7U};
  }
  if (type == KnnType::kFloat16) {
    const bool negative = bits >> 15U != 0;
    const std::uint32_t exponent = bits >> 10U & 31U;
    const std::uint32_t fraction = (bits & 1023U) << 4U;
    if (exponent == 0) return {negative, kKnnScreenLeastHalfExponent, fraction};
    return {negative, exponent == 31 ? 255 : exponent + 112, kOne | fraction};
  }
  const std::uint32_t single = type == KnnType::kBfloat16 ? bits << 16U : bits;
  const std::uint32_t exponent = single >> 23U & 255U;
  return {single >> 31U != 0, exponent, exponent == 0 ? 0 : kOne | (single >> 9U & (kOne - 1))};
}

// A value that is too large for the scale gives zero.
inline std::int16_t knn_fixed(const KnnUnpacked& value, std::uint32_t scale) {
#pragma HLS INLINE
  const std::uint32_t shift = scale - value.exponent;
  const auto magnitude = static_cast<std::int32_t>(shift < 16 ? value.magnitude >> shift : 0);
  return static_cast<std::int16_t>(value.negative ? -magnitude : magnitude);
}

// Of a number below 2^42, a bit at a time.
inline std::int64_t knn_whole_root(std::int64_t square) {
#pragma HLS INLINE
  std::int64_t root = 0;
  for (unsigned place = 0; place < 21; ++place) {
#pragma HLS UNROLL
    const std::int64_t bit = std::int64_t{1} << (40 - 2 * place);
    const bool fits = square >= root + bit;
    square -= fits ? root + bit : 0;
    root = (root >> 1U) + (fits ? bit : 0);
  }
  return root;
}

}  // namespace kernels
}  // namespace omniflash
