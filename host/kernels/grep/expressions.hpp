// Matches whole patterns, by RE2, whose time is linear. Where a pattern has more than RE2 can
// express, such as a back-reference, RE2 narrows down the lines and PCRE2 confirms them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "host/kernels/grep/syntax.hpp"

namespace omniflash::grep {

// Any number of threads may share one.
class Expressions {
 public:
  // Throws InputError if the patterns are too large.
  Expressions(std::span<const Node> patterns, bool ignore_case);
  ~Expressions();

  // A place in the first line that may match, or npos. `lines` ends in a newline.
  std::size_t find(std::string_view lines) const;
  // These take a line with no newline, and throw InputError if it takes too long to decide.
  bool matches(std::string_view line) const;
  bool confirms(std::string_view found_line) const;

 private:
  struct Compiled;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace omniflash::grep
