// kKnnScreen rules rows out for up to 32 queries at once, in fixed point. The host sets each
// query's bound so that no row is ruled out that could enter its list, and ranks the others
// exactly.
//
// A message is a KnnScreenBound for each query; then each query as knn_screen_steps() × 8 int16
// values, with zeros past its dimension; then whole base rows, as they lie in their file.
//
// Each value of a row becomes the integer X = value / 2^(scale - 141), rounded towards zero. With
// D = Σ X × query, N = Σ X² and R = ⌊√N⌋, the row passes for a query if
//
//   D >= slope × R + offset + (⌊N / 2⌋ with kKnnScreenL2, or else 0)
//
// A row also passes if a value's exponent, biased as in float32, is above `scale`, or if its header
// is not the dimension. An integer counts as having exponent 134, and a float16 as at least 113.
// The output has a bit for each row, from the lowest of each byte, which is set if the row passes
// for any query. The kernel keeps nothing from one message to the next.
//
//   status code     value    meaning
//   kOk             rows
//   kBadParams      0        a field is out of range, or the message ended before or inside a row
//
// All are plain values, which own nothing and cannot fail.
#pragma once

#include <cstdint>

#include "driver/abi/knn.hpp"

namespace omniflash {

constexpr std::uint32_t kKnnScreenQueries = 32;
constexpr std::uint32_t kKnnScreenLanes = 8;  // values of a row in a step, which takes a clock
constexpr std::uint32_t kKnnScreenLeastSteps = 4;
constexpr std::uint32_t kKnnScreenStepBytes = kKnnScreenLanes * sizeof(std::int16_t);
constexpr std::uint32_t kKnnScreenMaxScale = 254;
constexpr int kKnnScreenUnitScale = 141;  // at which X counts in ones
constexpr std::uint32_t kKnnScreenIntegerExponent = 134;
constexpr std::uint32_t kKnnScreenLeastHalfExponent = 113;

// word[0] is the dimension, word[1] the scale, word[2] the number of queries, and word[3] has
// these.
constexpr std::uint32_t kKnnScreenTypeMask = 7;  // a KnnType
constexpr std::uint32_t kKnnScreenL2 = 1U << 3U;
constexpr std::uint32_t kKnnScreenRowHeaders = 1U << 4U;
constexpr std::uint32_t kKnnScreenRowIds = 1U << 5U;  // the headers may hold anything
constexpr std::uint32_t kKnnScreenKnownFlags = (1U << 6U) - 1;

// Only so many low bits of each field are read, as a signed number.
constexpr unsigned kKnnScreenOffsetBits = 48;
constexpr unsigned kKnnScreenSlopeBits = 24;

struct KnnScreenBound {
  std::int64_t offset;
  std::int32_t slope;
  std::uint32_t reserved;
};
static_assert(sizeof(KnnScreenBound) == kKnnScreenStepBytes, "it takes one step");

// No sum comes near these offsets.
constexpr KnnScreenBound kKnnScreenPassAll{-(std::int64_t{1} << 46U), 0, 0};
constexpr KnnScreenBound kKnnScreenPassNone{std::int64_t{1} << 46U, 0, 0};

constexpr std::uint32_t knn_screen_steps(std::uint32_t dimension) {
  const std::uint32_t steps = (dimension + kKnnScreenLanes - 1) / kKnnScreenLanes;
  return steps < kKnnScreenLeastSteps ? kKnnScreenLeastSteps : steps;
}

constexpr KernelParams knn_screen_params(const KnnShape& shape, std::uint32_t scale,
                                         std::uint32_t queries) {
  return {{shape.dimension, scale, queries,
           static_cast<std::uint32_t>(shape.type) |
               (shape.metric == KnnMetric::kL2 ? kKnnScreenL2 : 0) |
               (shape.row_headers ? kKnnScreenRowHeaders : 0) |
               (shape.row_ids ? kKnnScreenRowIds : 0)}};
}

constexpr bool knn_screen_can_start(const KernelParams& params) {
  return params.word[0] - 1 < kKnnMaxDimension && params.word[1] - 1 < kKnnScreenMaxScale &&
         params.word[2] - 1 < kKnnScreenQueries && params.word[3] <= kKnnScreenKnownFlags &&
         (params.word[3] & kKnnScreenTypeMask) < kKnnTypeCount;
}

}  // namespace omniflash
