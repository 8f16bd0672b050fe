// Finds the lines that match any of some patterns. Where it can, it looks first for the strings
// that they require.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "host/kernels/grep/dictionary.hpp"
#include "host/kernels/grep/expressions.hpp"
#include "host/kernels/grep/finder.hpp"

namespace omniflash::grep {

// Any number of threads may share one.
class Matcher {
 public:
  // Throws InputError if the patterns are too large.
  Matcher(std::span<const Node> patterns, bool ignore_case);

  // The first matching line with its newline, or nothing. `lines` ends in a newline. Throws
  // InputError if a line takes too long to decide.
  std::string_view first_in(std::string_view lines) const;
  // Whether it passes over most text without running an expression.
  bool skims() const { return finder_.has_value(); }

 private:
  std::optional<Finder> finder_;
  std::optional<Dictionary> dictionary_;    // for more strings than that takes
  std::optional<Expressions> expressions_;  // unless the strings say it all
};

}  // namespace omniflash::grep
