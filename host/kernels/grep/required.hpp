// Works out some strings, of which every matching line must hold one.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "host/kernels/grep/syntax.hpp"

namespace omniflash::grep {

// A byte from each set in turn.
using Cells = std::vector<ByteSet>;

struct Required {
  std::vector<Cells> strings;  // an empty one, if nothing is required
  bool sufficient = false;     // a line that holds one does match
};

Required required_strings(std::span<const Node> patterns);

// A rough guess at the share of a text's bytes at which such a string ends.
double chance_of(std::span<const ByteSet> cells);
// Where its least likely `size` cells in a row start.
std::size_t rarest_place(std::span<const ByteSet> cells, std::size_t size);

}  // namespace omniflash::grep
