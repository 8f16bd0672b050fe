// Seeded data for benchmarks.
#pragma once

#include <cstddef>
#include <cstring>
#include <random>
#include <vector>

#include "driver/abi/knn.hpp"

namespace omniflash {

// Uniform elements: any byte, float32 from 0 to 1, or float16 from -1 to 1 but not near 0.
// `bytes` is a multiple of 8.
inline std::vector<std::byte> synthetic_vectors(KnnType type, std::size_t bytes,
                                                std::uint64_t seed) {
  constexpr float kUnit = 1.0F / (1U << 24U);
  std::mt19937_64 random(seed);
  std::vector<std::byte> data(bytes);
  for (std::size_t at = 0; at < bytes; at += sizeof(std::uint64_t)) {
    std::uint64_t bits = random();
    if (type == KnnType::kFloat16) bits = (bits & 0x8BFF8BFF8BFF8BFFU) | 0x3000300030003000U;
    const float pair[2] = {static_cast<float>(bits >> 40U) * kUnit,
                           static_cast<float>(bits & 0xFFFFFFU) * kUnit};
    std::memcpy(&data[at], type == KnnType::kFloat32 ? static_cast<const void*>(pair) : &bits,
                sizeof bits);
  }
  return data;
}

}  // namespace omniflash
