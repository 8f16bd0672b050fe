#include "host/kernels/grep/byte_sets.hpp"

#include <fmt/core.h>

#include <array>
#include <locale>
#include <optional>
#include <utility>

#include "driver/base/error.hpp"

namespace omniflash::grep {
namespace {

using Type = std::ctype_base;

constexpr std::array<std::pair<std::string_view, Type::mask>, 12> kClasses{{
    {"alnum", Type::alnum},
    {"alpha", Type::alpha},
    {"blank", Type::blank},
    {"cntrl", Type::cntrl},
    {"digit", Type::digit},
    {"graph", Type::graph},
    {"lower", Type::lower},
    {"print", Type::print},
    {"punct", Type::punct},
    {"space", Type::space},
    {"upper", Type::upper},
    {"xdigit", Type::xdigit},
}};

unsigned upper(unsigned byte) { return byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte; }

struct Item {
  ByteSet bytes;
  std::optional<unsigned char> alone;  // if it can be an end of a range
};

Item take_item(std::string_view& rest) {
  if (rest.empty()) throw InputError("a [ is not closed");
  if (!rest.starts_with("[:") && !rest.starts_with("[.") && !rest.starts_with("[=")) {
    const char byte = rest.front();
    rest.remove_prefix(1);
    return {one_byte(byte), byte};
  }
  const char mark = rest[1];
  const std::size_t end = rest.find(std::string{mark, ']'}, 2);
  if (end == rest.npos) throw InputError(fmt::format("a [{} is not closed", mark));
  const std::string_view name = rest.substr(2, end - 2);
  rest.remove_prefix(end + 2);
  if (mark == ':') return {named_class(name)};
  if (name.size() != 1) throw InputError(fmt::format("[{0}x{0}] must name one byte", mark));
  if (mark == '=') return {one_byte(name[0])};
  return {one_byte(name[0]), name[0]};
}

}  // namespace

ByteSet one_byte(char byte) { return ByteSet().set(static_cast<unsigned char>(byte)); }

ByteSet in_both_cases(ByteSet bytes) {
  for (unsigned large = 'A', small = 'a'; large <= 'Z'; ++large, ++small) {
    if (bytes[large] || bytes[small]) bytes.set(large).set(small);
  }
  return bytes;
}

ByteSet named_class(std::string_view name) {
  for (const auto& [known, mask] : kClasses) {
    if (name != known) continue;
    ByteSet bytes;
    for (unsigned byte = 0; byte < 128; ++byte) {
      bytes[byte] = (std::ctype<char>::classic_table()[byte] & mask) != 0;
    }
    return bytes;
  }
  throw InputError("it names a class that does not exist; try [:alpha:], [:digit:] or [:space:]");
}

ByteSet take_brackets(std::string_view& rest, bool ignore_case) {
  const bool negated = rest.starts_with('^');
  if (negated) rest.remove_prefix(1);
  const std::string_view whole = rest;
  const auto at_range = [&] { return rest.size() > 1 && rest[0] == '-' && rest[1] != ']'; };
  ByteSet bytes;
  bool only_bytes = true;
  do {
    const std::size_t before = rest.size();
    Item item = take_item(rest);
    if (at_range()) {
      rest.remove_prefix(1);
      const Item last = take_item(rest);
      if (!item.alone || !last.alone || *last.alone < *item.alone || at_range() ||
          (ignore_case && upper(*last.alone) < upper(*item.alone))) {
        throw InputError("a range must run from one byte up to another");
      }
      for (unsigned byte = *item.alone; byte <= *last.alone; ++byte) item.bytes.set(byte);
    }
    only_bytes &= before - rest.size() == 1;
    bytes |= item.bytes;
  } while (!rest.starts_with(']'));
  const std::string_view inside = whole.substr(0, whole.size() - rest.size());
  if (only_bytes && inside.starts_with(':') && inside.ends_with(':') && bytes.count() > 1) {
    throw InputError("a class goes inside brackets of its own: [[:space:]], not [:space:]");
  }
  rest.remove_prefix(1);
  if (ignore_case) bytes = in_both_cases(bytes);
  return negated ? ~bytes : bytes;
}

}  // namespace omniflash::grep
