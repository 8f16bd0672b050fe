#include "host/kernels/grep/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "driver/base/error.hpp"
#include "host/kernels/grep/byte_sets.hpp"

namespace omniflash::grep {
namespace {

using Kind = Node::Kind;

constexpr std::uint32_t kMostRepeats = 32767;
constexpr unsigned kMostDepth = 64;
constexpr std::size_t kMostPatternBytes = std::size_t{1} << 20U;

Node holding(Node outer, Node inner) {
  outer.parts.push_back(std::move(inner));
  return outer;
}

unsigned depth_of(const Node& node) {
  unsigned deepest = 0;
  for (const Node& part : node.parts) deepest = std::max(deepest, depth_of(part));
  return deepest + (node.kind == Kind::kGroup || node.kind == Kind::kRepeat ? 1 : 0);
}

void check_depth(unsigned depth) {
  if (depth <= kMostDepth) return;
  throw InputError(fmt::format("groups and repeats nest more than {} deep", kMostDepth));
}

class Parser {
 public:
  Parser(std::string_view text, Syntax syntax, bool ignore_case)
      : rest_(text), syntax_(syntax), ignore_case_(ignore_case) {}

  Node pattern() {
    if (syntax_ != Syntax::kFixed) return choice(0);
    Node sequence;
    for (const char byte : rest_) sequence.parts.push_back(any_of(one_byte(byte)));
    return holding({Kind::kChoice}, std::move(sequence));
  }

 private:
  bool extended() const { return syntax_ == Syntax::kExtended; }

  // In the basic syntax these operators need a backslash.
  bool at(char symbol) const {
    return extended() ? rest_.starts_with(symbol)
                      : rest_.size() > 1 && rest_[0] == '\\' && rest_[1] == symbol;
  }

  bool take_operator(char symbol) {
    if (!at(symbol)) return false;
    rest_.remove_prefix(extended() ? 1 : 2);
    return true;
  }

  bool take(char byte) {
    if (!rest_.starts_with(byte)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Node any_of(ByteSet bytes) const {
    return {.kind = Kind::kByte,
            .bytes = (ignore_case_ ? in_both_cases(bytes) : bytes).reset('\n')};
  }

  // A reference sees the groups of its own branch, and those before the choice.
  Node choice(unsigned depth) {
    check_depth(depth);
    Node node{Kind::kChoice};
    const unsigned before = closed_groups_;
    unsigned after = before;
    do {
      closed_groups_ = before;
      node.parts.push_back(sequence(depth));
      after |= closed_groups_;
    } while (take_operator('|'));
    closed_groups_ = after;
    return node;
  }

  Node sequence(unsigned depth) {
    Node node;
    bool has_operand = false;
    while (!rest_.empty() && !at('|') && !(depth != 0 && at(')'))) {
      std::optional<Node> repeat = has_operand || extended() ? take_repeat() : std::nullopt;
      if (!repeat) {
        node.parts.push_back(atom(depth, node.parts.empty()));
        has_operand |= node.parts.back().kind != Kind::kAssertion;
      } else if (!node.parts.empty()) {
        node.parts.back() = holding(std::move(*repeat), std::move(node.parts.back()));
        check_depth(depth + depth_of(node.parts.back()));
      }
    }
    return node;
  }

  std::optional<std::uint32_t> take_number() {
    std::optional<std::uint32_t> number;
    for (; !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; rest_.remove_prefix(1)) {
      number = std::min(kMostRepeats + 1, 10 * number.value_or(0) + (rest_[0] - '0'));
    }
    return number;
  }

  std::optional<Node> take_repeat() {
    if (take('*')) return Node{.kind = Kind::kRepeat, .most = kUnbounded};
    if (take_operator('+')) return Node{.kind = Kind::kRepeat, .least = 1, .most = kUnbounded};
    if (take_operator('?')) return Node{.kind = Kind::kRepeat, .most = 1};
    const std::string_view before = rest_;
    if (!take_operator('{')) return std::nullopt;
    const std::optional<std::uint32_t> first = take_number();
    const std::uint32_t least = first.value_or(0);
    const bool comma = take(',');
    const std::uint32_t most = comma ? take_number().value_or(kUnbounded) : least;
    const bool closed = take_operator('}');
    if (!closed && extended() && !rest_.starts_with(',')) {
      rest_ = before;
      return std::nullopt;
    }
    if (!closed || (!first && !comma) || least > most) {
      throw InputError("a count must be {N}, {N,}, {,M} or {N,M}, with N at most M");
    }
    if ((most == kUnbounded ? least : most) > kMostRepeats) {
      throw InputError(fmt::format("a count is above {}", kMostRepeats));
    }
    return Node{.kind = Kind::kRepeat, .least = least, .most = most};
  }

  Node atom(unsigned depth, bool first) {
    if (take_operator('(')) {
      const unsigned number = ++groups_;
      Node group = holding({Kind::kGroup}, choice(depth + 1));
      if (!take_operator(')')) throw InputError("a ( is not closed");
      if (number <= 9) closed_groups_ |= 1U << number;
      return group;
    }
    if (!extended() && at(')')) throw InputError("a \\) closes nothing");
    const char byte = rest_.front();
    rest_.remove_prefix(1);
    if (byte == '\\') return escaped();
    if (byte == '.') return any_of(~ByteSet());
    if (byte == '[') return any_of(take_brackets(rest_, ignore_case_));
    const bool last = rest_.empty() || at(')') || at('|');
    if ((byte == '^' && (extended() || first)) || (byte == '$' && (extended() || last))) {
      return {Kind::kAssertion, byte};
    }
    return any_of(one_byte(byte));
  }

  Node escaped() {
    if (rest_.empty()) throw InputError("it ends in a backslash");
    const char byte = rest_.front();
    rest_.remove_prefix(1);
    if (byte >= '1' && byte <= '9') {
      if ((closed_groups_ >> (byte - '0') & 1U) != 0) return {Kind::kReference, byte};
      throw InputError(fmt::format("\\{} refers to no group before it", byte));
    }
    if (std::string_view("<>bB").find(byte) != std::string_view::npos) {
      return {Kind::kAssertion, byte};
    }
    if (byte == '`' || byte == '\'') return {Kind::kAssertion, byte == '`' ? '^' : '$'};
    if (byte == 'w') return any_of(named_class("alnum").set('_'));
    if (byte == 'W') return any_of(~named_class("alnum").set('_'));
    if (byte == 's') return any_of(named_class("space"));
    if (byte == 'S') return any_of(~named_class("space"));
    return any_of(one_byte(byte));
  }

  std::string_view rest_;
  Syntax syntax_;
  bool ignore_case_;
  unsigned groups_ = 0;
  unsigned closed_groups_ = 0;  // a bit for each
};

std::string quoted(std::string_view text) {
  constexpr std::size_t kShownBytes = 60;
  std::string shown;
  for (const char byte : text.substr(0, kShownBytes)) {
    const auto code = static_cast<unsigned char>(byte);
    shown += code >= ' ' && code <= '~' ? std::string{byte} : fmt::format("\\x{:02x}", code);
  }
  return fmt::format("'{}{}'", shown, text.size() > kShownBytes ? "..." : "");
}

}  // namespace

std::vector<Node> parse(std::span<const std::string> patterns, Syntax syntax, bool ignore_case) {
  std::size_t bytes = 0;
  for (const std::string& pattern : patterns) bytes += pattern.size() + 1;
  if (bytes > kMostPatternBytes) throw InputError("the patterns may hold at most 1 MiB in all");
  std::vector<Node> nodes;
  for (const std::string_view pattern : patterns) {
    for (std::size_t start = 0; start <= pattern.size();) {
      const std::string_view line = pattern.substr(start, pattern.find('\n', start) - start);
      start += line.size() + 1;
      try {
        nodes.push_back(Parser(line, syntax, ignore_case).pattern());
      } catch (const InputError& error) {
        throw InputError(fmt::format("the pattern {} is wrong: {}", quoted(line), error.what()));
      }
    }
  }
  return nodes;
}

}  // namespace omniflash::grep
