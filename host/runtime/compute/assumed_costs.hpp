// What `auto` assumes of each operation before it has measured it: the calibrated host, and the
// kernels' rates in docs/reference/kernels.md.
#pragma once

#include <cstdint>

#include "driver/abi/knn.hpp"
#include "host/runtime/compute/calibration.hpp"
#include "host/runtime/placement/placer.hpp"

namespace omniflash::compute {

constexpr double kLz4BytesPerClock = 8;
constexpr double kAssumedLz4Ratio = 2;

inline placement::AssumedCost assumed_crc(const Calibration& host) {
  return {1 / host.crc32c, 1.0 / kBeatBytes};
}

inline placement::AssumedCost assumed_compress(const Calibration& host) {
  return {1 / host.lz4_compress, 1 / kLz4BytesPerClock, 1 / kAssumedLz4Ratio};
}

inline placement::AssumedCost assumed_decompress(const Calibration& host) {
  return {kAssumedLz4Ratio / host.lz4_decompress, kAssumedLz4Ratio / kLz4BytesPerClock,
          kAssumedLz4Ratio};
}

// The integer kernel serves a batch of queries in one pass, and the float kernel one. A row takes
// whole beats.
inline placement::AssumedCost assumed_knn(const Calibration& host, const KnnShape& shape,
                                          std::uint32_t queries) {
  const bool floats = shape.type == KnnType::kFloat32;
  const std::uint32_t passes = floats ? queries : (queries + kKnnMaxQueries - 1) / kKnnMaxQueries;
  const std::uint64_t beats = (knn_row_stride(shape) + kBeatBytes - 1) / kBeatBytes;
  return {1 / host.knn(floats, queries),
          static_cast<double>(passes * beats) / static_cast<double>(knn_row_stride(shape))};
}

}  // namespace omniflash::compute
