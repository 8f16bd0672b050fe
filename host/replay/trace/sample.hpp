// The first lines of a trace, and what can be learnt from them before its format is known.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/replay/trace/formats.hpp"

namespace omniflash::sim {

struct Line {
  std::uint64_t number;
  std::string text;  // not blank
};

using Lines = std::span<const Line>;

// Separators and formats are tried on this many rows.
constexpr std::size_t kTrialRows = 400;

bool is_comment(std::string_view line);
// The fields of the first lines that are not comments. They point into `lines`.
std::vector<Fields> split_rows(Lines lines, char separator, std::size_t most = kTrialRows);
// A title may hold a number or two, and a damaged row still holds several.
bool looks_like_data(const Fields& fields);
char find_separator(Lines lines);
std::size_t usual_width(const std::vector<Fields>& rows);
// "1,234" is a fraction, unless some other time shows that commas group thousands.
bool uses_decimal_comma(Lines lines, const Layout& layout);

struct Trial {
  std::vector<Record> records;  // the requests that move data
  std::size_t malformed = 0;
};

Trial try_layout(Lines lines, const Layout& layout, std::size_t most = kTrialRows);

}  // namespace omniflash::sim
