#include "host/kernels/grep/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "host/kernels/grep/byte_sets.hpp"

namespace omniflash::grep {
namespace {

using Kind = Node::Kind;

// RE2's limit, on the product of counts that lie one within another.
constexpr std::uint32_t kMostCount = 1000;

std::string spell_byte(unsigned byte) {
  static const ByteSet plain = named_class("alnum");
  return plain[byte] ? std::string{static_cast<char>(byte)} : fmt::format("\\x{:02x}", byte);
}

std::string spell_set(const ByteSet& bytes) {
  if (bytes.none()) return "[^\\x00-\\xff]";
  std::string ranges;
  for (unsigned first = 0; first < bytes.size(); ++first) {
    if (!bytes[first]) continue;
    unsigned last = first;
    while (last + 1 < bytes.size() && bytes[last + 1]) ++last;
    ranges += last == first ? spell_byte(first) : spell_byte(first) + '-' + spell_byte(last);
    first = last;
  }
  return bytes.count() == 1 ? ranges : '[' + ranges + ']';
}

class Speller {
 public:
  explicit Speller(bool exact) : exact_(exact) {}

  Spelling pattern(const Node& node) && {
    add(node, kMostCount);
    return std::move(out_);
  }

 private:
  void add_or_loosen(const std::string& exact, const std::string& loose) {
    out_.text += exact_ ? exact : loose;
    out_.loose = !exact_;
  }

  void add_within(const char* opening, const Node& node, std::uint32_t room) {
    out_.text += opening;
    add(node, room);
    out_.text += ')';
  }

  void add_repeat(const Node& node, std::uint32_t room) {
    std::uint32_t least = node.least;
    std::uint32_t most = node.most;
    if (!exact_ && (most == kUnbounded ? least : most) > room) {
      least = std::min(least, room);
      most = kUnbounded;
      out_.loose = true;
    }
    add_within("(?:", node.parts[0], room / std::max(1U, most == kUnbounded ? least : most));
    out_.text += fmt::format("{{{},{}}}", least, most == kUnbounded ? "" : std::to_string(most));
  }

  // `room` is the most that a count may be here.
  void add(const Node& node, std::uint32_t room) {
    switch (node.kind) {
      case Kind::kByte:
        out_.text += spell_set(node.bytes);
        return;
      case Kind::kSequence:
      case Kind::kChoice:
        for (const Node& part : node.parts) {
          if (node.kind == Kind::kChoice && &part != &node.parts.front()) out_.text += '|';
          add(part, room);
        }
        return;
      case Kind::kGroup:
        return add_within(exact_ ? "(" : "(?:", node.parts[0], room);
      case Kind::kRepeat:
        return add_repeat(node, room);
      case Kind::kAssertion:
        if (node.name == '<') return add_or_loosen("\\b(?=\\w)", "\\b");
        if (node.name == '>') return add_or_loosen("\\b(?<=\\w)", "\\b");
        if (node.name == 'b' || node.name == 'B') out_.text += '\\';
        out_.text += node.name;
        return;
      case Kind::kReference:
        return add_or_loosen(fmt::format("\\g{{{}}}", node.name), "[^\\n]*");
    }
  }

  bool exact_;
  Spelling out_;
};

}  // namespace

std::string spell_exactly(const Node& pattern) { return Speller(true).pattern(pattern).text; }

Spelling spell_for_scanning(const Node& pattern) { return Speller(false).pattern(pattern); }

}  // namespace omniflash::grep
