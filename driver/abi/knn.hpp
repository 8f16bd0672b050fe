// The KNN kernels that keep lists: kKnnInt for uint8 and int8, and kKnnFloat for float32. Searches
// that they cannot take go through the screen in knn_screen.hpp.
//
// A scan is one message, or several chained by kKnnSuspend and kKnnResume. Its first message opens
// with the queries as dense rows. Whole base rows follow, as they lie in their file. Its last
// message gives min(k, rows) KnnEntry records for each query in turn, best first.
//
//   status code     value                     meaning
//   kOk             rows in the scan so far
//   kBadParams      0                         a field is out of range, there is no scan to resume,
//                                             or the message ended inside the queries or a row
//   kCorruptInput   the first bad row         its header is not the dimension, or one of its sums
//                                             is not finite; only from a scan's last message
//
// An error gives no output and ends the scan. A scan holds fewer than 2^32 rows.
//
// All are plain values, which own nothing and cannot fail.
#pragma once

#include <cstdint>

#include "driver/abi/kernel.hpp"

namespace omniflash {

constexpr std::uint32_t kKnnMaxDimension = 4096;
constexpr std::uint32_t kKnnMaxK = 128;
constexpr std::uint32_t kKnnMaxQueries = 8;
// In .fvecs and .bvecs, each row opens with its dimension as a 32-bit integer.
constexpr std::uint32_t kKnnRowHeaderBytes = 4;

enum class KnnType : std::uint32_t { kUint8, kInt8, kFloat32, kFloat16, kBfloat16 };
constexpr std::uint32_t kKnnTypeCount = 5;
enum class KnnMetric : std::uint32_t { kL2 = 0, kInnerProduct = 1, kCosine = 2 };

// word[0] is the dimension, word[1] is k, word[2] the number of queries, and word[3] has these.
constexpr std::uint32_t kKnnMetricMask = 3;
constexpr std::uint32_t kKnnSigned = 1U << 2U;      // int8, not uint8; kKnnFloat ignores it
constexpr std::uint32_t kKnnRowHeaders = 1U << 3U;  // on base rows, never on queries
constexpr std::uint32_t kKnnResume = 1U << 4U;      // more rows; only kKnnSuspend is read with it
constexpr std::uint32_t kKnnSuspend = 1U << 5U;     // no output yet: keep the lists on chip
constexpr std::uint32_t kKnnKnownFlags = (1U << 6U) - 1;

struct KnnShape {
  KnnType type;  // of the rows
  KnnMetric metric;
  std::uint32_t dimension;
  std::uint32_t k;
  bool row_headers;
  bool float_queries = false;  // even though the rows are integers
  bool row_ids = false;        // each row's header is its id
};

// Neighbours are ordered by key and then by row. driver/abi/knn_key.hpp defines the keys.
struct KnnEntry {
  std::int64_t key;
  std::uint32_t row;  // from 0 within the scan
  std::uint32_t query;
};
static_assert(sizeof(KnnEntry) == 16, "four entries a beat");

constexpr KernelId knn_kernel(KnnType type) {
  return type == KnnType::kFloat32 ? KernelId::kKnnFloat : KernelId::kKnnInt;
}

constexpr std::uint32_t knn_element_bytes(KnnType type) {
  if (type == KnnType::kUint8 || type == KnnType::kInt8) return 1;
  return type == KnnType::kFloat32 ? 4 : 2;
}

constexpr std::uint32_t knn_vector_bytes(const KnnShape& shape) {
  return shape.dimension * knn_element_bytes(shape.type);
}

// If so, the queries are float32, and each row is ranked as if it were.
constexpr bool knn_ranks_floats(const KnnShape& shape) {
  return shape.float_queries || knn_element_bytes(shape.type) > 1;
}

constexpr std::uint32_t knn_query_bytes(const KnnShape& shape) {
  return shape.dimension * (knn_ranks_floats(shape) ? 4 : 1);
}

constexpr std::uint32_t knn_row_stride(const KnnShape& shape) {
  return knn_vector_bytes(shape) + (shape.row_headers ? kKnnRowHeaderBytes : 0);
}

// `chain` is any of kKnnResume and kKnnSuspend.
constexpr KernelParams knn_params(const KnnShape& shape, std::uint32_t queries,
                                  std::uint32_t chain = 0) {
  return {{shape.dimension, shape.k, queries,
           static_cast<std::uint32_t>(shape.metric) | chain |
               (shape.type == KnnType::kInt8 ? kKnnSigned : 0) |
               (shape.row_headers ? kKnnRowHeaders : 0)}};
}

constexpr KnnShape knn_shape(KernelId kernel, const KernelParams& params) {
  const KnnType integer = (params.word[3] & kKnnSigned) != 0 ? KnnType::kInt8 : KnnType::kUint8;
  return {kernel == KernelId::kKnnFloat ? KnnType::kFloat32 : integer,
          static_cast<KnnMetric>(params.word[3] & kKnnMetricMask), params.word[0], params.word[1],
          (params.word[3] & kKnnRowHeaders) != 0};
}

constexpr bool knn_can_start(const KernelParams& params) {
  return params.word[0] - 1 < kKnnMaxDimension && params.word[1] - 1 < kKnnMaxK &&
         params.word[2] - 1 < kKnnMaxQueries && params.word[3] <= kKnnKnownFlags &&
         (params.word[3] & kKnnMetricMask) != kKnnMetricMask;
}

}  // namespace omniflash
