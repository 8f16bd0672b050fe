// The fast half of a host scan. It takes float dot products in whatever order suits the processor,
// only to rule rows out; the few that it cannot rule out are then ranked exactly.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "driver/abi/knn.hpp"

namespace omniflash {

// Vectors and groups of queries are padded with zeros to a multiple of this.
constexpr std::size_t kKnnFilterLanes = 16;

// A row is ruled out for a query if dot < slope × size + offset. Its size is |row|² for L2, and
// |row| otherwise. A row too large or too small for that test to be safe is never ruled out.
class KnnFilter {
 public:
  virtual ~KnnFilter() = default;
  // Called for each pair that was not ruled out, with the row as floats. It may tighten the query's
  // slope and offset.
  virtual void consider(std::size_t query, std::size_t row, const float* values) = 0;

  KnnShape shape{};
  std::size_t query_count = 0;
  // With few queries, each in turn. With many, groups of kKnnFilterLanes, dimension by dimension.
  const float* queries = nullptr;
  bool grouped = false;
  float* slopes = nullptr;
  float* offsets = nullptr;
};

// `vectors` points at the first row's values, past any header. Only `rows` of them are read.
void knn_filter_rows(KnnFilter& filter, const std::byte* vectors,
                     std::span<const std::size_t> rows);

// One vector's values as floats, which hold every type's exactly.
void knn_widen(const KnnShape& shape, const std::byte* vector, float* values);

constexpr float kKnnLargestSafeNorm = 1e36F;
constexpr float kKnnSmallestSafeNorm = 1e-24F;

constexpr std::size_t knn_padded(std::size_t count) {
  return (count + kKnnFilterLanes - 1) / kKnnFilterLanes * kKnnFilterLanes;
}

}  // namespace omniflash
