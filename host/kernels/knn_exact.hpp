// One query against one row with the device's own arithmetic, and the way back from a key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "driver/abi/knn.hpp"

namespace omniflash {

// Both are of `shape.type`, which is an integer's.
std::int64_t knn_exact_int_key(const KnnShape& shape, const std::byte* query, const std::byte* row);
// For rows of any type, once they have been widened. Gives nothing if a sum is not finite.
std::optional<std::int64_t> knn_exact_float_key(const KnnShape& shape, const float* query,
                                                const float* row);

// More than all that flushing subnormal numbers can change in a sum.
constexpr double kKnnFlushError = 1e-30;

// A row's key is worse than `worst` if dot < slope × size + offset, even where the dot product and
// the size were summed in float32. The size is |row|² for L2, and |row| otherwise.
struct KnnLine {
  double slope;
  double offset;
};
KnnLine knn_safe_line(const KnnShape& shape, std::int64_t worst, double query_norm);

// The squared distance, the dot product, or for cosine dot / |row|. `query_norm` is |query|².
double knn_key_value(const KnnShape& shape, std::int64_t key, double query_norm);

// What the user sees: as above, but 1 - cosine for cosine. A zero vector's cosine is 0.
double knn_distance(const KnnShape& shape, std::int64_t key, double query_norm);

}  // namespace omniflash
