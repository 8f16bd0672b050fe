// Writes a pattern in the syntax that RE2 and PCRE2 share.
#pragma once

#include <string>

#include "host/kernels/grep/syntax.hpp"

namespace omniflash::grep {

struct Spelling {
  std::string text;
  bool loose = false;  // it also matches lines that the pattern does not
};

// For PCRE2, on one line with no newline.
std::string spell_exactly(const Node& pattern);
// For RE2, on many lines. It has no references, no word's start or end, and no large counts.
Spelling spell_for_scanning(const Node& pattern);

}  // namespace omniflash::grep
