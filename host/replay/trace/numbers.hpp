// Reads one field as a count or a time, exactly.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace omniflash::sim {

// A file's decimal mark. The other of the two may stand between thousands. While it is unsettled, a
// number is read only if it has one meaning: 1,5 and 1,234,567 do, and 1,234 does not.
enum class Mark : char { kUnsettled = 0, kPoint = '.', kComma = ',' };

constexpr std::uint32_t kBillion = 1'000'000'000;

// A time in the file's own unit. Too many digits for a double are common.
struct Stamp {
  enum class Kind : std::uint8_t { kNumber, kDate, kTimeOfDay };  // the last two count seconds

  std::int64_t whole = 0;        // rounded down, and saturated
  std::uint32_t billionths = 0;  // of the unit
  std::uint8_t places = 0;       // digits written after the mark
  Kind kind = Kind::kNumber;

  // Has a fraction, other than the ".0" of a float.
  bool decimal() const { return billionths != 0 || places > 1; }
  void go_back(std::uint64_t by_billionths);

  bool operator==(const Stamp& other) const { return (*this <=> other) == 0; }
  std::strong_ordering operator<=>(const Stamp& other) const {
    return whole != other.whole ? whole <=> other.whole : billionths <=> other.billionths;
  }
};

// Reads 4096, and as other programs write it: 0x1000, 4096.0, 4.096e3 and 4,096.
std::optional<std::uint64_t> parse_count(std::string_view text, Mark mark = Mark::kPoint);
// With or without 0x.
std::optional<std::uint64_t> parse_hex(std::string_view text);
// Reads a decimal number, an ISO 8601 date and time, or a time of day.
std::optional<Stamp> parse_stamp(std::string_view text, Mark mark = Mark::kPoint);
// Whether it is a count or a time under either mark.
bool is_number(std::string_view text);
// Whether it is like 3.17317E+09, which a spreadsheet or awk writes for a longer number.
bool was_rounded(std::string_view text);

}  // namespace omniflash::sim
