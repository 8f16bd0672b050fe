// One query against one row with the device's own arithmetic, and the way back from a key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "driver/abi/knn.hpp"

namespace omniflash {

// Gives nothing if a float sum is not finite.
std::optional<std::int64_t> knn_exact_key(const KnnShape& shape, const std::byte* query,
                                          const std::byte* row);

double knn_element(KnnType type, const std::byte* vector, std::size_t index);

// The squared distance, the dot product, or for cosine dot / |row|. `query_norm` is |query|².
double knn_key_value(const KnnShape& shape, std::int64_t key, double query_norm);

// What the user sees: as above, but 1 - cosine for cosine. A zero vector's cosine is 0.
double knn_distance(const KnnShape& shape, std::int64_t key, double query_norm);

}  // namespace omniflash
