#include "host/replay/trace/fields.hpp"

#include <algorithm>
#include <charconv>
#include <ctime>
#include <initializer_list>
#include <limits>

namespace omniflash::sim {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr std::uint32_t kBillion = 1'000'000'000;
constexpr auto kNowhere = std::string_view::npos;

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
bool all_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

template <typename Integer>
std::optional<Integer> parse_whole(std::string_view text, int base = 10) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

bool has_hex_prefix(std::string_view text) { return is_word(text.substr(0, 2), "0x"); }

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  return parse_whole<std::uint64_t>(text.substr(has_hex_prefix(text) ? 2 : 0), 16);
}

// Digits, a point and an exponent, exactly.
std::optional<Stamp> parse_decimal(std::string_view text, char point) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  std::int64_t exponent = 0;
  if (const auto at = std::min(text.find('e'), text.find('E')); at != kNowhere) {
    const auto power = text.substr(at + 1);
    const auto value = parse_whole<std::int16_t>(power.substr(power.starts_with('+') ? 1 : 0));
    if (!value) return std::nullopt;
    exponent = *value;
    text = text.substr(0, at);
  }
  const auto at = text.find(point);
  const auto before = text.substr(0, at);
  const auto after = at == kNowhere ? std::string_view() : text.substr(at + 1);
  if (!all_digits(before) || !all_digits(after) || (before.empty() && after.empty())) {
    return std::nullopt;
  }
  const auto digit = [&](std::int64_t index) {
    if (index < 0 || index >= std::ssize(before) + std::ssize(after)) return 0;
    return (index < std::ssize(before) ? before[index] : after[index - before.size()]) - '0';
  };
  Stamp stamp;
  const std::int64_t units = std::ssize(before) + exponent;
  for (std::int64_t index = 0; index < units && stamp.whole != kLargest; ++index) {
    const bool overflows = stamp.whole > (kLargest - digit(index)) / 10;
    stamp.whole = overflows ? kLargest : stamp.whole * 10 + digit(index);
  }
  for (std::int64_t index = units; index < units + 9; ++index) {
    stamp.billionths = stamp.billionths * 10 + digit(index);
  }
  stamp.decimal = stamp.billionths != 0 || (exponent == 0 && after.size() > 1);
  if (negative) {
    stamp.whole = -stamp.whole - (stamp.billionths != 0 ? 1 : 0);
    stamp.billionths = (kBillion - stamp.billionths) % kBillion;
  }
  return stamp;
}

// A number with `mark` before each group of three digits.
std::optional<Stamp> parse_grouped(std::string_view text, char mark, char point) {
  const auto whole = text.substr(0, text.find(point));
  std::string plain;
  for (std::size_t index = 0; index < whole.size(); ++index) {
    const bool due = (whole.size() - index) % 4 == 0;
    if (due != (whole[index] == mark) || (due && index == 0)) return std::nullopt;
    if (!due) plain += whole[index];
  }
  return parse_decimal(plain.append(text.substr(whole.size())), point);
}

std::optional<Stamp> parse_number(std::string_view text, bool decimal_comma) {
  if (const auto stamp = parse_decimal(text, '.')) return stamp;
  if (decimal_comma) {
    if (const auto stamp = parse_decimal(text, ',')) return stamp;
    if (const auto stamp = parse_grouped(text, ' ', ',')) return stamp;
  }
  for (const char mark : {',', ' ', '\'', '_'}) {
    if (const auto stamp = parse_grouped(text, mark, '.')) return stamp;
  }
  return std::nullopt;
}

// [YYYY-MM-DD{T| }]HH:MM:SS[.fraction][Z|+HH:MM]
std::optional<Stamp> parse_calendar(std::string_view text) {
  const auto take = [&text](std::size_t digits, std::string_view ends, int most) {
    if (text.size() <= digits || ends.find(text[digits]) == kNowhere) return -1;
    const int value = parse_whole<int>(text.substr(0, digits)).value_or(-1);
    text.remove_prefix(digits + 1);
    return value <= most ? value : -1;
  };
  std::int64_t seconds = 0;
  if (const int year = take(4, "-/", 9999); year >= 0) {
    std::tm date{};
    date.tm_year = year - 1900;
    date.tm_mon = take(2, "-/", 12) - 1;
    date.tm_mday = take(2, "Tt ", 31);
    if (date.tm_mon < 0 || date.tm_mday < 1) return std::nullopt;
    seconds = timegm(&date);
  }
  const int hour = take(text.find(':') == 1 ? 1 : 2, ":", 24);
  const int minute = take(2, ":", 59);
  const auto zone = std::min(text.find_first_of("Zz+-"), text.size());
  auto stamp = parse_number(text.substr(0, zone), true);
  if (hour < 0 || minute < 0 || !stamp || stamp->whole > 60) return std::nullopt;
  text.remove_prefix(zone);
  if (!text.empty() && !is_word(text, "z")) {
    const int sign = text[0] == '-' ? -1 : 1;
    if (text.size() != 5 && text.size() != 6) return std::nullopt;
    const auto hours = parse_whole<std::uint8_t>(text.substr(1, 2));
    const auto minutes = parse_whole<std::uint8_t>(text.substr(text.size() - 2));
    if (!hours || !minutes) return std::nullopt;
    seconds -= sign * (*hours * 3600 + *minutes * 60);
  }
  stamp->whole += seconds + hour * 3600 + minute * 60;
  stamp->calendar = true;
  return stamp;
}

bool is_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [text](auto word) { return is_word(text, word); });
}

std::optional<Action> parse_word(std::string_view text) {
  if (is_any(text, {"r", "read", "rd", "diskread"})) return Action::kRead;
  if (is_any(text, {"w", "write", "wr", "diskwrite"})) return Action::kWrite;
  if (is_any(text, {"t", "trim", "discard", "unmap", "deallocate"})) return Action::kTrim;
  if (is_any(text, {"flush", "sync", "datasync", "fsync", "sync_file_range"})) {
    return Action::kOther;
  }
  // The kernel's RWBS string: perhaps F for a flush first, the operation, then modifiers.
  if (text.size() > 1 && to_lower(text[0]) == 'f') text.remove_prefix(1);
  if (text.empty() || text.find_first_not_of("FASMEUfasmeu", 1) != kNowhere) return std::nullopt;
  switch (to_lower(text[0])) {
    case 'r':
      return Action::kRead;
    case 'w':
      return Action::kWrite;
    case 'd':
      return Action::kTrim;
    case 'f':
    case 'n':
      return Action::kOther;
    default:
      return std::nullopt;
  }
}

// READ and WRITE come in 6, 10, 12 and 16 bytes, which differ in the top three bits alone.
Action scsi_action(std::uint64_t opcode) {
  constexpr std::uint64_t kUnmap = 0x42;
  if (opcode == kUnmap) return Action::kTrim;
  const std::uint64_t command = opcode & ~std::uint64_t{0xa0};
  if (command == 0x08) return Action::kRead;
  return command == 0x0a ? Action::kWrite : Action::kOther;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowered(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

bool is_word(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, to_lower);
}

std::string quoted_text(std::string_view text) {
  constexpr std::size_t kShown = 60;
  std::string shown = "\"";
  for (const char c : text.substr(0, kShown)) {
    shown += c == '\t' ? ' ' : (c >= ' ' && c <= '~' ? c : '?');
  }
  return shown + (text.size() > kShown ? "...\"" : "\"");
}

std::string grouped(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

void split_fields(std::string_view line, char separator, Fields& fields) {
  fields.clear();
  const char* at = line.data();
  const char* const end = at + line.size();
  const bool blanks = separator == kBlanks;
  const auto separates = [=](char c) { return c == separator || (blanks && c == '\t'); };
  while (at != end) {
    while (at != end && is_blank(*at) && (blanks || *at != separator)) ++at;
    if (at == end) break;
    const char* const start = at;
    const bool quotes = *at == '"';
    if (quotes) {
      // A doubled quote closes one quoted run and opens the next.
      while (at != end && *at == '"') {
        const char* const close = std::find(at + 1, end, '"');
        at = close == end ? at + 1 : close + 1;
      }
    }
    while (at != end && !separates(*at) && *at != '#') ++at;
    // In a header, "Disk #" is a name.
    const bool comment = at != end && *at == '#' && at != line.data() && is_blank(at[-1]) &&
                         std::ranges::any_of(line.substr(0, at - line.data()), is_digit);
    if (!comment) at = std::find_if(at, end, separates);
    auto field = trimmed({start, at});
    if (quotes && field.size() > 1 && field.back() == '"') {
      field = trimmed(field.substr(1, field.size() - 2));
    }
    fields.push_back(field);
    if (comment || at == end) break;
    ++at;
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  if (const auto count = parse_whole<std::uint64_t>(text)) return count;
  if (has_hex_prefix(text)) return parse_hex(text);
  auto stamp = parse_number(text, false);
  if (!stamp) stamp = parse_decimal(text, ',');
  if (!stamp || stamp->whole < 0 || stamp->billionths != 0) return std::nullopt;
  return stamp->whole;
}

std::optional<Stamp> parse_stamp(std::string_view text, bool decimal_comma) {
  if (const auto whole = parse_whole<std::int64_t>(text)) return Stamp{.whole = *whole};
  if (const auto stamp = parse_number(text, decimal_comma)) return stamp;
  return parse_calendar(text);
}

std::optional<Action> parse_action(std::string_view text, OpCoding coding) {
  if (coding == OpCoding::kOneIsRead || coding == OpCoding::kOneIsWrite) {
    std::uint64_t value = text.size() == 1 ? text[0] - '0' : 2;
    if (text.size() > 1 && is_digit(text[0])) value = parse_count(text).value_or(2);
    if (is_any(text, {"true", "yes"})) value = 1;
    if (is_any(text, {"false", "no"})) value = 0;
    if (value < 2) {
      return (value == 1) == (coding == OpCoding::kOneIsRead) ? Action::kRead : Action::kWrite;
    }
  } else if (coding != OpCoding::kWords) {
    const auto code = parse_hex(text.substr(0, text.ends_with(".0") ? text.size() - 2 : kNowhere));
    if (code && coding == OpCoding::kScsi && *code <= 0xff) return scsi_action(*code);
    if (code && coding == OpCoding::kDiskSimFlags) {
      return (*code & 1U) != 0 ? Action::kRead : Action::kWrite;
    }
  }
  return parse_word(text);
}

}  // namespace omniflash::sim
