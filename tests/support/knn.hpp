// Seeded KNN problems, and the messages that carry them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "driver/abi/knn.hpp"

namespace omniflash::test {

using Buffer = std::vector<std::byte>;

constexpr KnnMetric kKnnMetrics[] = {KnnMetric::kL2, KnnMetric::kInnerProduct, KnnMetric::kCosine};
constexpr KnnType kKnnTypes[] = {KnnType::kUint8, KnnType::kInt8, KnnType::kFloat32};

enum class Values {
  kUniform,
  kFew,      // many ties, zero vectors and parallel vectors
  kExtreme,  // the largest bytes; floats of every size whose sums stay finite
  kTiny,     // floats whose products lie around the smallest normal number
  kOffset,   // floats far from the origin and close together
};
constexpr Values kAllValues[] = {Values::kUniform, Values::kFew, Values::kExtreme, Values::kTiny,
                                 Values::kOffset};

template <typename T>
void append(Buffer& buffer, T value) {
  buffer.resize(buffer.size() + sizeof value);
  std::memcpy(buffer.data() + buffer.size() - sizeof value, &value, sizeof value);
}

inline void append_value(Buffer& buffer, KnnType type, Values values, std::mt19937& random) {
  const int few = static_cast<int>(random() % 4) - (type == KnnType::kUint8 ? 0 : 1);
  if (type != KnnType::kFloat32) {
    const int extreme = (random() % 64 == 0 ? 0 : 255) ^ (type == KnnType::kInt8 ? 0x7F : 0);
    const int any = static_cast<int>(random() % 256);
    return append(buffer, std::byte(values == Values::kFew       ? few
                                    : values == Values::kExtreme ? extreme
                                                                 : any));
  }
  float value = std::uniform_real_distribution<float>(-1, 1)(random);
  if (values == Values::kFew) value = static_cast<float>(few);
  if (values == Values::kExtreme) value = std::ldexp(value, static_cast<int>(random() % 200) - 145);
  if (values == Values::kTiny) value = std::ldexp(value, static_cast<int>(random() % 4) - 63);
  if (values == Values::kOffset) value += 1000;
  append(buffer, value);
}

struct KnnProblem {
  KnnShape shape;
  std::uint32_t query_count;
  std::uint32_t row_count;
  Buffer queries;
  Buffer rows;

  KnnProblem(const KnnShape& of, std::uint32_t queries_wanted, std::uint32_t rows_wanted,
             Values values = Values::kUniform, std::uint32_t seed = 1)
      : shape(of), query_count(queries_wanted), row_count(rows_wanted) {
    std::mt19937 random(seed);
    for (std::uint32_t i = 0; i < query_count * shape.dimension; ++i) {
      append_value(queries, shape.type, values, random);
    }
    for (std::uint32_t i = 0; i < row_count * shape.dimension; ++i) {
      if (shape.row_headers && i % shape.dimension == 0) append(rows, shape.dimension);
      append_value(rows, shape.type, values, random);
    }
  }

  std::span<const std::byte> some_rows(std::size_t first, std::size_t count) const {
    return std::span(rows).subspan(first * knn_row_stride(shape), count * knn_row_stride(shape));
  }

  // Overwrites four bytes, `offset` bytes into a row as it lies in the file.
  template <typename T>
  void plant(std::size_t row, std::size_t offset, T value) {
    std::memcpy(rows.data() + row * knn_row_stride(shape) + offset, &value, sizeof value);
  }

  std::string describe() const {
    return "type " + std::to_string(static_cast<int>(shape.type)) + ", metric " +
           std::to_string(static_cast<int>(shape.metric)) + ", dimension " +
           std::to_string(shape.dimension) + ", k " + std::to_string(shape.k);
  }
};

// A problem of every metric and kind of values for each dimension, with the rest drawn by seed.
inline std::vector<KnnProblem> knn_problems(KnnType type, std::span<const std::uint32_t> dimensions,
                                            std::uint32_t values_in_base) {
  std::mt19937 random(7);
  std::vector<KnnProblem> problems;
  constexpr std::uint32_t kSomeK[] = {1, 2, 8, 9, 10, 24, 25, 100, 127, 128};
  for (const std::uint32_t dimension : dimensions) {
    for (const KnnMetric metric : kKnnMetrics) {
      for (const Values values : std::span(kAllValues).first(type == KnnType::kFloat32 ? 5 : 3)) {
        const KnnShape shape{type, metric, dimension, kSomeK[random() % 10], random() % 3 == 0};
        const std::uint32_t queries = 1 + random() % kKnnMaxQueries;
        const std::uint32_t rows = 2 + random() % std::min(values_in_base / dimension + 1, 400U);
        problems.emplace_back(shape, queries, rows, values, random());
      }
    }
  }
  return problems;
}

struct KnnMessage {
  KernelParams params;
  Buffer input;
};

// One scan, in messages of at most `rows_each` rows.
inline std::vector<KnnMessage> knn_messages(const KnnProblem& problem,
                                            std::uint32_t rows_each = 1U << 30U) {
  std::vector<KnnMessage> messages;
  for (std::uint32_t first = 0; first == 0 || first < problem.row_count; first += rows_each) {
    const std::uint32_t count = std::min(rows_each, problem.row_count - first);
    const std::uint32_t chain =
        (first == 0 ? 0 : kKnnResume) | (first + count < problem.row_count ? kKnnSuspend : 0);
    Buffer input = first == 0 ? problem.queries : Buffer();
    const auto rows = problem.some_rows(first, count);
    input.insert(input.end(), rows.begin(), rows.end());
    messages.push_back({knn_params(problem.shape, problem.query_count, chain), std::move(input)});
  }
  return messages;
}

}  // namespace omniflash::test
