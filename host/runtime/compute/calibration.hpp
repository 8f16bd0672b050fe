// What host work costs in simulated time. `auto` assumes the same, until it has timed the work.
// It is a plain value, which any thread may copy.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "driver/abi/knn.hpp"
#include "driver/abi/units.hpp"

namespace omniflash {

// Rates are one core's, in GB/s of uncompressed data. The defaults are what `omniflash calibrate`
// measured on an AMD EPYC virtual machine.
struct Calibration {
  static constexpr unsigned kKnnBatch = 16;

  double copy = 8.44;
  double crc32c = 12.9;
  double grep_strings = 28.7;      // patterns that require some strings
  double grep_expression = 0.698;  // and those that do not
  double grep_line_ns = 37.9;      // more for each line that is selected
  double lz4_compress = 0.456;
  double lz4_decompress = 2.65;
  double lz4_checksum = 6.34;   // of the bytes that it covers
  double knn_int_one = 8.36;    // one query
  double knn_int_batch = 2.38;  // kKnnBatch of them
  double knn_float_one = 17.3;
  double knn_float_batch = 10.4;
  double knn_half_one = 15.1;  // float16 and bfloat16
  double knn_half_batch = 4.51;
  double knn_exact = 12.5;   // an exact key, for each byte of its query
  double handoff_ns = 3820;  // waking another thread, and going to sleep

  // Goes in a straight line from one query to a batch, and then grows with their number.
  double knn(KnnType type, std::uint64_t query_count) const {
    const unsigned size = knn_element_bytes(type) / 2;
    const double one_ns = 1 / std::array{knn_int_one, knn_half_one, knn_float_one}[size];
    const double batch_ns = 1 / std::array{knn_int_batch, knn_half_batch, knn_float_batch}[size];
    const auto queries = static_cast<double>(query_count);
    if (query_count > kKnnBatch) return kKnnBatch / (batch_ns * queries);
    return 1 / (one_ns + (batch_ns - one_ns) * (queries - 1) / (kKnnBatch - 1));
  }

  Nanos knn_keys_ns(const KnnShape& shape, std::uint64_t keys) const {
    return static_cast<Nanos>(static_cast<double>(keys * knn_query_bytes(shape)) / knn_exact);
  }
};

constexpr auto kCalibrationFields = std::to_array<std::pair<const char*, double Calibration::*>>({
    {"copy_gb_per_s", &Calibration::copy},
    {"crc32c_gb_per_s", &Calibration::crc32c},
    {"grep_strings_gb_per_s", &Calibration::grep_strings},
    {"grep_expression_gb_per_s", &Calibration::grep_expression},
    {"grep_line_ns", &Calibration::grep_line_ns},
    {"lz4_compress_gb_per_s", &Calibration::lz4_compress},
    {"lz4_decompress_gb_per_s", &Calibration::lz4_decompress},
    {"lz4_checksum_gb_per_s", &Calibration::lz4_checksum},
    {"knn_int_one_gb_per_s", &Calibration::knn_int_one},
    {"knn_int_batch_gb_per_s", &Calibration::knn_int_batch},
    {"knn_float_one_gb_per_s", &Calibration::knn_float_one},
    {"knn_float_batch_gb_per_s", &Calibration::knn_float_batch},
    {"knn_half_one_gb_per_s", &Calibration::knn_half_one},
    {"knn_half_batch_gb_per_s", &Calibration::knn_half_batch},
    {"knn_exact_gb_per_s", &Calibration::knn_exact},
    {"handoff_ns", &Calibration::handoff_ns},
});

inline Nanos work_for(std::uint64_t bytes, double gb_per_s) {
  return static_cast<Nanos>(static_cast<double>(bytes) / gb_per_s);
}

}  // namespace omniflash
