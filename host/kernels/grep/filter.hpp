// Fits some patterns to the card's kernel. driver/abi/grep.hpp has the layout.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "driver/abi/grep.hpp"
#include "host/kernels/grep/syntax.hpp"

namespace omniflash::grep {

// It passes every line that matches.
struct Filter {
  GrepTable table{};
  std::uint16_t continuing = 0;
  std::uint16_t ending = 0;
  bool exact = false;  // and no other
  double chance = 0;   // as chance_of guesses it
};

// Nothing, if a filter would pass nearly every line.
std::optional<Filter> make_filter(std::span<const Node> patterns);

}  // namespace omniflash::grep
