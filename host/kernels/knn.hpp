// One exact search: its queries, and the best neighbours found so far. Any part of the base may be
// scanned here or on the device, in any order, and the answer is the same to the last bit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/abi/knn.hpp"

namespace omniflash {

constexpr std::uint32_t kKnnMaxNeighbours = 1024;

// In a search of an index the queries meet different rows, so `columns` is always k. A query that
// met fewer has id -1, the largest key and the distance NaN in its other places.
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

// Whole rows, at any alignment.
struct KnnRows {
  std::span<const std::byte> bytes;
  std::uint64_t first_row = 0;
  std::span<const std::uint32_t> numbers;  // of each row, from `first_row`; empty if they count up
  std::span<const std::uint32_t> queries;  // those that they are scanned for; empty for all
};

struct KnnEffort {
  std::uint64_t rows = 0;  // that the mask left
  std::uint64_t exact_keys = 0;
};

// How many rows the host ranks before the card begins to screen.
constexpr std::uint32_t knn_seed_rows(const KnnShape& shape) { return 64 + 8 * shape.k; }

// Not safe for two threads at once: give each a copy made before any scan, and merge them.
class KnnSearch {
 public:
  // `queries` are dense rows of knn_query_bytes. A `mask` has a bit for each row, from the lowest
  // of each byte, and must outlive the search; only rows whose bit is set are considered. Throws
  // InputError for a shape that is out of range, and for a query that is not finite.
  KnnSearch(const KnnShape& shape, std::span<const std::byte> queries,
            std::span<const std::uint8_t> mask = {});

  const KnnShape& shape() const { return shape_; }
  std::size_t query_count() const { return heaps_.size(); }
  std::span<const float> values(std::size_t query) const {
    return std::span(queries_->values).subspan(query * shape_.dimension, shape_.dimension);
  }
  double norm(std::size_t query) const { return queries_->norms[query]; }  // |query|²
  bool considers(std::uint64_t row) const {
    return mask_.empty() || (row / 8 < mask_.size() && (mask_[row / 8] >> (row % 8) & 1U) != 0);
  }
  // The key of the k-th best row so far, if there are so many.
  std::optional<std::int64_t> worst_key(std::size_t query) const {
    if (heaps_[query].size() < shape_.k) return std::nullopt;
    return heaps_[query].front().key;
  }

  // Scans on the host. No query may meet a row twice.
  KnnEffort scan(const KnnRows& rows);
  KnnEffort scan(std::span<const std::byte> rows, std::uint64_t first_row) {
    return scan(KnnRows{rows, first_row, {}, {}});
  }

  // Whether a kernel that keeps lists can do this search, with the three methods below.
  bool fits_list_kernel() const;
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
  struct Queries {
    std::vector<std::byte> bytes;
    std::vector<float> values;
    std::vector<double> norms;
  };
  class Scan;

  const std::byte* query(std::size_t index) const {
    return queries_->bytes.data() + index * knn_query_bytes(shape_);
  }
  bool offer(std::size_t query, Neighbour neighbour);
  void note_bad_row(std::uint64_t row);

  KnnShape shape_;
  std::shared_ptr<const Queries> queries_;
  std::span<const std::uint8_t> mask_;
  std::vector<std::vector<Neighbour>> heaps_;  // the worst on top
  std::optional<std::uint64_t> bad_row_;
};

}  // namespace omniflash
