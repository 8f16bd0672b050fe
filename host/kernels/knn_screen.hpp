// The host's half of kKnnScreen: a search's queries in fixed point, and bounds under which the card
// never rules out a row that could enter a list. docs/reference/screening.md has the proof.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "driver/abi/knn_screen.hpp"
#include "host/kernels/knn.hpp"

namespace omniflash {

// It never changes, so any thread may use it.
class KnnScreen {
 public:
  // Any scale from scale_for gives the right answer. A poor one only lets more rows pass.
  KnnScreen(const KnnSearch& search, std::uint32_t scale);

  // A scale that suits rows like these, of which there is at least one.
  static std::uint32_t scale_for(const KnnSearch& search, std::span<const std::byte> rows);

  std::uint32_t scale() const { return scale_; }
  // Some of the queries, as a message holds them.
  std::span<const std::byte> vectors(std::size_t first, std::size_t count) const {
    return std::as_bytes(std::span(values_).subspan(first * width_, count * width_));
  }
  // `worst` is the key that a row must equal or beat, if the query's list is full.
  KnnScreenBound bound(std::size_t query, std::optional<std::int64_t> worst) const;

 private:
  struct Query {
    double norm;      // |query|², unscaled
    double unit;      // what 1 stands for
    double sum;       // of the sizes of its integers
    double rounding;  // the length of what they leave out, in units
  };

  KnnShape shape_;
  std::uint32_t scale_;
  std::size_t width_;
  std::vector<std::int16_t> values_;
  std::vector<Query> queries_;
};

}  // namespace omniflash
