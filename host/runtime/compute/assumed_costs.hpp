// What `auto` assumes of each operation before it has measured it: the calibrated host, and the
// kernels' rates in docs/reference/kernels.md.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "driver/abi/knn_screen.hpp"
#include "host/kernels/knn.hpp"
#include "host/runtime/compute/calibration.hpp"
#include "host/runtime/compute/operation.hpp"
#include "host/runtime/placement/placer.hpp"

namespace omniflash::compute {

constexpr double kLz4BytesPerClock = 30;  // of all the engines together
constexpr double kAssumedLz4Ratio = 2;

inline placement::AssumedCost assumed_crc(const Calibration& host) {
  return {1 / host.crc32c, 1.0 / kBeatBytes};
}

inline placement::AssumedCost assumed_compress(const Calibration& host, bool verified) {
  return {1 / host.lz4_compress, (verified ? 2 : 1) / kLz4BytesPerClock, 1 / kAssumedLz4Ratio};
}

inline placement::AssumedCost assumed_decompress(const Calibration& host) {
  return {kAssumedLz4Ratio / host.lz4_decompress, kAssumedLz4Ratio / kLz4BytesPerClock,
          kAssumedLz4Ratio};
}

// What the host pays for each byte of `bytes` of rows in random order. Row n enters a query's list,
// and so gets an exact key, with probability k / n.
inline double assumed_keys_ns(const Calibration& host, const KnnShape& shape, std::uint32_t queries,
                              std::uint64_t bytes) {
  const double rows = std::max(1.0, static_cast<double>(bytes) / knn_row_stride(shape));
  const double keys = std::min(rows, shape.k * (1 + std::log(std::max(1.0, rows / shape.k))));
  const auto each_ns = static_cast<double>(host.knn_keys_ns(shape, queries));
  return keys * each_ns / (rows * knn_row_stride(shape));
}

// The integer kernel serves a batch of queries in one pass, and the float kernel one. A row takes
// whole beats.
inline placement::AssumedCost assumed_knn(const Calibration& host, const KnnShape& shape,
                                          std::uint32_t queries, std::uint64_t bytes) {
  const bool floats = shape.type == KnnType::kFloat32;
  const std::uint32_t passes = floats ? queries : (queries + kKnnMaxQueries - 1) / kKnnMaxQueries;
  const std::uint64_t beats = (knn_row_stride(shape) + kBeatBytes - 1) / kBeatBytes;
  return {1 / host.knn(shape.type, queries) + assumed_keys_ns(host, shape, queries, bytes),
          static_cast<double>(passes * beats) / static_cast<double>(knn_row_stride(shape))};
}

// The rows that enter some list are gathered and cross the link, and the host scans them.
inline placement::AssumedCost assumed_screen(const Calibration& host, const KnnShape& shape,
                                             std::uint32_t queries, std::uint64_t bytes) {
  const double stride = knn_row_stride(shape);
  const double rows = std::max(1.0, static_cast<double>(bytes) / stride);
  const double first = std::max<double>(knn_seed_rows(shape), 2.0 * shape.k * queries);
  const double passing = std::min(1.0, first * (1 + std::log(std::max(1.0, rows / first))) / rows);
  const std::uint32_t passes = (queries + kKnnScreenQueries - 1) / kKnnScreenQueries;
  const std::uint32_t clocks = knn_screen_steps(shape.dimension) + (shape.row_headers ? 1 : 0);
  const double scan_ns = 1 / host.knn(shape.type, queries);
  const double keys_ns = assumed_keys_ns(host, shape, queries, bytes);
  return {scan_ns + keys_ns, passes * clocks / stride, passing,
          passing * (scan_ns + 1 / host.copy) + keys_ns,
          passing / stride / DeviceCall::kMostGathered};
}

}  // namespace omniflash::compute
