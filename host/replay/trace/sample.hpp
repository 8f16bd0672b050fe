// The first lines of a trace, and what can be learnt from them before its format is known.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

struct Line {
  std::uint32_t number;
  std::string text;  // not blank
};

using Lines = std::span<const Line>;

// Separators and formats are tried on this many lines.
constexpr std::size_t kTrialLines = 400;

// The fields of the lines that are not comments. They point into `lines`.
std::vector<Fields> split_rows(Lines lines, char separator);
// A title may hold a number or two, and a damaged row still holds several.
bool looks_like_data(const Fields& fields);
char find_separator(Lines lines);
std::size_t usual_width(Rows rows);
Trial try_layout(Lines lines, const Layout& layout);

}  // namespace omniflash::sim
