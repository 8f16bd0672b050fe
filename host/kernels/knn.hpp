// One exact search: its queries, and the best neighbours found so far. Any part of the base may be
// scanned here or on the device, in any order, and the answer is the same to the last bit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/abi/knn.hpp"

namespace omniflash {

struct KnnAnswer {
  std::size_t columns = 0;         // k, or the number of rows if that is less
  std::vector<std::int64_t> ids;   // `columns` for each query, nearest first
  std::vector<double> distances;   // squared L2, the inner product itself, or 1 - cosine
  std::vector<std::int64_t> keys;  // what ranks them: unequal keys can round to one distance
};

// A device message is `queries` followed by whole base rows.
struct KnnBatch {
  KernelId kernel;
  KernelParams params;
  std::span<const std::byte> queries;  // owned by the KnnSearch
  std::uint32_t output_capacity;
};

// Not safe for two threads at once: give each a copy made before any scan, and merge them.
class KnnSearch {
 public:
  // `queries` are dense rows of `shape.type`. Throws InputError for a dimension or k out of range,
  // and for a query that is not finite.
  KnnSearch(const KnnShape& shape, std::span<const std::byte> queries);

  const KnnShape& shape() const { return shape_; }
  std::size_t query_count() const { return norms_.size(); }

  // Scans whole rows on the host, at any alignment, for every query.
  void scan(std::span<const std::byte> rows, std::uint64_t first_row);

  // The device must scan the same rows once for each batch.
  std::size_t batch_count() const { return (query_count() + kKnnMaxQueries - 1) / kKnnMaxQueries; }
  KnnBatch batch(std::size_t index) const;
  // Takes kOk and kCorruptInput. Throws Error for any other status, or for malformed output.
  void add_device_result(std::size_t index, std::uint64_t first_row, const KernelStatus& status,
                         std::span<const std::byte> output);

  void merge(const KnnSearch& other);

  // The lowest row met so far that cannot be ranked. Rows above it need not be scanned.
  std::optional<std::uint64_t> bad_row() const { return bad_row_; }
  // Throws InputError, naming `base_name` and the row, if there is a bad row.
  KnnAnswer answer(const std::string& base_name) const;

 private:
  struct Neighbour {
    std::int64_t key;
    std::uint64_t row;
    auto operator<=>(const Neighbour&) const = default;
  };
  class Scan;

  const std::byte* query(std::size_t index) const {
    return queries_.data() + index * knn_vector_bytes(shape_);
  }
  bool offer(std::size_t query, Neighbour neighbour);
  void note_bad_row(std::uint64_t row);

  KnnShape shape_;
  std::vector<std::byte> queries_;
  std::vector<double> norms_;                  // |query|²
  std::vector<std::vector<Neighbour>> heaps_;  // the worst on top
  std::optional<std::uint64_t> bad_row_;
};

}  // namespace omniflash
