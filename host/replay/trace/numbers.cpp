#include "host/replay/trace/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <ctime>
#include <limits>
#include <string>

#include "host/replay/trace/fields.hpp"

namespace omniflash::sim {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr auto kNowhere = std::string_view::npos;

template <typename Integer>
std::optional<Integer> parse_whole(std::string_view text, int base = 10) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

// Takes up to 18 digits, which cannot overflow. Nearly every field is no more than this.
inline std::int64_t take_number(std::string_view& text) {
  const std::size_t most = std::min<std::size_t>(text.size(), 18);
  std::int64_t value = 0;
  std::size_t at = 0;
  for (; at < most && is_digit(text[at]); ++at) value = value * 10 + (text[at] - '0');
  text.remove_prefix(at);
  return value;
}

bool has_hex_prefix(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && to_lower(text[1]) == 'x';
}

bool take(std::string_view& text, char c) {
  const bool there = !text.empty() && to_lower(text[0]) == c;
  text.remove_prefix(there ? 1 : 0);
  return there;
}

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const auto digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

// [sign] before [mark after] [e exponent]
struct Decimal {
  bool negative = false;
  std::string_view before;
  std::string_view after;
  std::int64_t exponent = 0;
};

std::optional<Decimal> split_decimal(std::string_view text, char mark) {
  Decimal parts;
  parts.negative = take(text, '-');
  if (!parts.negative) take(text, '+');
  parts.before = take_digits(text);
  if (take(text, mark)) parts.after = take_digits(text);
  if (parts.before.empty() && parts.after.empty()) return std::nullopt;
  if (text.empty()) return parts;
  if (!take(text, 'e')) return std::nullopt;
  take(text, '+');
  const auto exponent = parse_whole<std::int16_t>(text);
  if (!exponent || *exponent > 400) return std::nullopt;
  parts.exponent = *exponent;
  return parts;
}

std::optional<Stamp> parse_decimal(std::string_view text, char mark) {
  const auto parts = split_decimal(text, mark);
  if (!parts) return std::nullopt;
  const auto& [negative, before, after, exponent] = *parts;
  const auto digit = [&parts](std::int64_t index) {
    const auto whole = std::ssize(parts->before);
    if (index < 0 || index >= whole + std::ssize(parts->after)) return 0;
    return (index < whole ? parts->before[index] : parts->after[index - whole]) - '0';
  };
  Stamp stamp;
  const std::int64_t units = std::ssize(before) + exponent;
  for (std::int64_t index = 0; index < units && stamp.whole != kLargest; ++index) {
    stamp.whole = stamp.whole >= kLargest / 10 ? kLargest : stamp.whole * 10 + digit(index);
  }
  for (std::int64_t index = units; index < units + 9; ++index) {
    stamp.billionths = stamp.billionths * 10 + digit(index);
  }
  if (exponent == 0) stamp.places = std::min<std::size_t>(after.size(), 255);
  if (negative) {
    stamp.whole = -stamp.whole - (stamp.billionths != 0 ? 1 : 0);
    stamp.billionths = (kBillion - stamp.billionths) % kBillion;
  }
  return stamp;
}

// A number with `between` before each group of three digits.
std::optional<Stamp> parse_grouped(std::string_view text, char between, char mark) {
  std::string plain = take(text, '-') ? "-" : "";
  if (text.starts_with('0')) return std::nullopt;
  const auto whole = text.substr(0, text.find(mark));
  for (std::size_t index = 0; index < whole.size(); ++index) {
    const bool due = (whole.size() - index) % 4 == 0;
    if (due ? whole[index] != between || index == 0 : !is_digit(whole[index])) return std::nullopt;
    if (!due) plain += whole[index];
  }
  return parse_decimal(plain.append(text.substr(whole.size())), mark);
}

std::optional<Stamp> parse_number(std::string_view text, Mark mark) {
  if (const auto stamp = parse_decimal(text, static_cast<char>(mark))) return stamp;
  for (const char between : {mark == Mark::kPoint ? ',' : '.', ' ', '\'', '_'}) {
    if (const auto stamp = parse_grouped(text, between, static_cast<char>(mark))) return stamp;
  }
  return std::nullopt;
}

template <typename Value>
std::optional<Value> only_meaning(std::optional<Value> one, std::optional<Value> other) {
  if (one && other && *one != *other) return std::nullopt;
  return one ? one : other;
}

// [YYYY-MM-DD{T| }]HH:MM:SS[.fraction][Z|+HH:MM]
std::optional<Stamp> parse_calendar(std::string_view text) {
  const auto part = [&text](std::size_t digits, std::string_view ends, int most) {
    if (text.size() <= digits || ends.find(text[digits]) == kNowhere) return -1;
    const int value = parse_whole<int>(text.substr(0, digits)).value_or(-1);
    text.remove_prefix(digits + 1);
    return value <= most ? value : -1;
  };
  std::int64_t seconds = 0;
  const int year = part(4, "-/", 9999);
  if (year >= 0) {
    std::tm date{};
    date.tm_year = year - 1900;
    date.tm_mon = part(2, "-/", 12) - 1;
    date.tm_mday = part(2, "Tt ", 31);
    if (date.tm_mon < 0 || date.tm_mday < 1) return std::nullopt;
    seconds = timegm(&date);
  }
  const int hour = part(text.find(':') == 1 ? 1 : 2, ":", 24);
  const int minute = part(2, ":", 59);
  const auto zone = std::min(text.find_first_of("Zz+-"), text.size());
  auto stamp = parse_decimal(trimmed(text.substr(0, zone)), text.find(',') == kNowhere ? '.' : ',');
  if (hour < 0 || minute < 0 || !stamp || stamp->whole > 60) return std::nullopt;
  text.remove_prefix(zone);
  if (!text.empty() && !is_word(text, "z")) {
    const int sign = text[0] == '-' ? -1 : 1;
    if (text.size() != 3 && text.size() != 5 && text.size() != 6) return std::nullopt;
    const auto hours = parse_whole<std::uint8_t>(text.substr(1, 2));
    const auto minutes =
        parse_whole<std::uint8_t>(text.size() == 3 ? "0" : text.substr(text.size() - 2));
    if (!hours || !minutes) return std::nullopt;
    seconds -= sign * (*hours * 3600 + *minutes * 60);
  }
  stamp->whole += seconds + hour * 3600 + minute * 60;
  stamp->kind = year >= 0 ? Stamp::Kind::kDate : Stamp::Kind::kTimeOfDay;
  return stamp;
}

}  // namespace

void Stamp::go_back(std::uint64_t by_billionths) {
  const auto fraction = static_cast<std::uint32_t>(by_billionths % kBillion);
  const auto units = static_cast<std::int64_t>(by_billionths / kBillion);
  whole = std::max(whole, -kLargest / 2) - units - (fraction > billionths ? 1 : 0);
  billionths = (billionths + kBillion - fraction) % kBillion;
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  return parse_whole<std::uint64_t>(text.substr(has_hex_prefix(text) ? 2 : 0), 16);
}

std::optional<std::uint64_t> parse_count(std::string_view text, Mark mark) {
  std::string_view rest = text;
  const std::int64_t plain = take_number(rest);
  if (rest.empty() && !text.empty()) return plain;
  if (const auto count = parse_whole<std::uint64_t>(text)) return count;
  if (has_hex_prefix(text)) return parse_hex(text);
  if (mark == Mark::kUnsettled) {
    return only_meaning(parse_count(text, Mark::kPoint), parse_count(text, Mark::kComma));
  }
  const auto stamp = parse_number(text, mark);
  if (!stamp || stamp->whole < 0 || stamp->billionths != 0) return std::nullopt;
  return stamp->whole;
}

std::optional<Stamp> parse_stamp(std::string_view text, Mark mark) {
  std::string_view rest = text;
  const std::int64_t whole = take_number(rest);
  if (rest.empty() && !text.empty()) return Stamp{.whole = whole};
  if (rest.size() > 1 && rest.size() <= 10 && take(rest, static_cast<char>(mark))) {
    const auto places = static_cast<std::uint8_t>(rest.size());
    auto billionths = static_cast<std::uint32_t>(take_number(rest));
    for (int place = places; place < 9; ++place) billionths *= 10;
    if (rest.empty()) return Stamp{.whole = whole, .billionths = billionths, .places = places};
  }
  if (mark == Mark::kUnsettled) {
    return only_meaning(parse_stamp(text, Mark::kPoint), parse_stamp(text, Mark::kComma));
  }
  if (const auto stamp = parse_number(text, mark)) return stamp;
  return parse_calendar(text);
}

bool is_number(std::string_view text) {
  return parse_stamp(text, Mark::kPoint) || parse_stamp(text, Mark::kComma) || parse_count(text);
}

bool was_rounded(std::string_view text) {
  // The exponent has a sign and two digits.
  if (text.size() < 10 || text[text.size() - 3] != '+') return false;
  const auto parts = split_decimal(text, text[1]);
  return parts && parts->after.size() >= 4 && parts->exponent >= std::ssize(parts->after) + 4;
}

}  // namespace omniflash::sim
