// Seeded problems of every type of row, and the messages that screen them.
#pragma once

#include <bit>
#include <optional>

#include "host/kernels/knn_screen.hpp"
#include "tests/support/knn.hpp"

namespace omniflash::test {

constexpr KnnType kScreenTypes[] = {KnnType::kUint8, KnnType::kInt8, KnnType::kFloat32,
                                    KnnType::kFloat16, KnnType::kBfloat16};

// Rounds towards zero, and keeps to the largest finite value.
inline std::uint16_t to_float16(float value) {
  const unsigned sign = std::signbit(value) ? 0x8000 : 0;
  const float size = std::min(std::abs(value), 65504.0F);
  if (size < 0x1p-14F) return sign | static_cast<unsigned>(size * 0x1p24F);
  return sign | ((std::bit_cast<std::uint32_t>(size) >> 13U) - (112U << 10U));
}

inline KnnProblem screen_problem(const KnnShape& shape, std::uint32_t queries, std::uint32_t rows,
                                 Values values = Values::kUniform, std::uint32_t seed = 1) {
  KnnProblem problem(shape, 0, 0);
  problem.query_count = queries;
  problem.row_count = rows;
  std::mt19937 random(seed);
  for (std::uint32_t i = 0; i < queries * shape.dimension; ++i) {
    append_value(problem.queries, knn_ranks_floats(shape) ? KnnType::kFloat32 : shape.type, values,
                 random);
  }
  for (std::uint32_t i = 0; i < rows * shape.dimension; ++i) {
    if (shape.row_headers && i % shape.dimension == 0) {
      append(problem.rows, shape.row_ids ? i / shape.dimension : shape.dimension);
    }
    if (knn_element_bytes(shape.type) != 2) {
      append_value(problem.rows, shape.type, values, random);
      continue;
    }
    Buffer single;
    append_value(single, KnnType::kFloat32, values, random);
    float value = 0;
    std::memcpy(&value, single.data(), sizeof value);
    const auto upper = static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(value) >> 16U);
    append(problem.rows, shape.type == KnnType::kFloat16 ? to_float16(value) : upper);
  }
  return problem;
}

// For the first queries of `screen`, as many as there are keys.
inline KnnMessage screen_message(const KnnShape& shape, const KnnScreen& screen,
                                 std::span<const std::optional<std::int64_t>> worst,
                                 std::span<const std::byte> rows) {
  KnnMessage message{knn_screen_params(shape, screen.scale(), worst.size()), {}};
  for (std::size_t query = 0; query < worst.size(); ++query) {
    append(message.input, screen.bound(query, worst[query]));
  }
  const auto vectors = screen.vectors(0, worst.size());
  message.input.insert(message.input.end(), vectors.begin(), vectors.end());
  message.input.insert(message.input.end(), rows.begin(), rows.end());
  return message;
}

// With the bounds that the finished search has.
inline KnnMessage screen_message(const KnnProblem& problem) {
  KnnSearch search(problem.shape, problem.queries);
  search.scan(problem.rows, 0);
  std::vector<std::optional<std::int64_t>> worst(problem.query_count);
  for (std::size_t query = 0; query < worst.size(); ++query) worst[query] = search.worst_key(query);
  const KnnScreen screen(search, KnnScreen::scale_for(search, problem.rows));
  return screen_message(problem.shape, screen, worst, problem.rows);
}

}  // namespace omniflash::test
