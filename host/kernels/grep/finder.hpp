// Finds any of some strings, a vector of bytes at a time. Four rare bytes of each are looked up by
// their halves, as on the card, and each place that passes is then compared in full. For a
// lone string it is quicker to compare three bytes directly.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "host/kernels/grep/required.hpp"

namespace omniflash::grep {

// Any number of threads may share one.
struct Finder {
  static constexpr std::size_t kWindowCells = 4;
  // With more, a bucket passes too many places.
  static constexpr std::size_t kMostStrings = 64;

  struct Sought {
    Cells cells;
    std::size_t window;  // where it starts
  };

  // A byte `ahead` of the window passes if its bits under `mask` are `value`.
  struct Probe {
    std::ptrdiff_t ahead;
    std::uint8_t mask;
    std::uint8_t value;
  };

  // None of the strings is empty.
  explicit Finder(const std::vector<Cells>& strings);

  // A place in the first line that holds one, or npos.
  std::size_t find(std::string_view text) const;
  bool has_window_at(std::string_view text, std::size_t place) const;

  // Each entry has a bit for each bucket.
  std::uint8_t low[kWindowCells][16] = {};
  std::uint8_t high[kWindowCells][16] = {};
  std::array<std::vector<Sought>, 8> buckets;
  std::vector<Probe> probes;  // three, or none
};

}  // namespace omniflash::grep
