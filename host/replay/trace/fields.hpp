// Splits a line of a trace into fields, and reads one field as a number, a time or an operation.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace omniflash::sim {

using Fields = std::vector<std::string_view>;

// As a separator, any run of spaces and tabs.
constexpr char kBlanks = ' ';

std::string_view trimmed(std::string_view text);
std::string lowered(std::string_view text);
// Compares in any letter case; `lower` is in lower case.
bool is_word(std::string_view text, std::string_view lower);
// In quotes, shortened, and in printable ASCII: safe in a message.
std::string quoted_text(std::string_view text);
// With a comma between thousands.
std::string grouped(std::uint64_t count);

// The fields lose their blanks and quotes. Empty fields at the end and a closing comment go.
void split_fields(std::string_view line, char separator, Fields& fields);

// Reads 4096, and as other programs write it: 0x1000, 4096.0, 4.096e3 and 4,096.
std::optional<std::uint64_t> parse_count(std::string_view text);

// A time in the file's own unit. Too many digits for a double are common.
struct Stamp {
  std::int64_t whole = 0;        // rounded down, and saturated
  std::uint32_t billionths = 0;  // of the unit
  bool decimal = false;          // written with a fraction, other than the ".0" of a float
  bool calendar = false;         // a date or a time of day, so in seconds
};

// Reads a decimal number, an ISO 8601 date and time, or a time of day.
std::optional<Stamp> parse_stamp(std::string_view text, bool decimal_comma);

// kOther moves no data: a flush, for example.
enum class Action : std::uint8_t { kRead, kWrite, kTrim, kOther };

// What a number means as an operation. Words mean the same under all of them.
enum class OpCoding : std::uint8_t { kWords, kOneIsRead, kOneIsWrite, kDiskSimFlags, kScsi };

std::optional<Action> parse_action(std::string_view text, OpCoding coding);

}  // namespace omniflash::sim
