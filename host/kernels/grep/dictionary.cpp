#include "host/kernels/grep/dictionary.hpp"

#include <algorithm>
#include <deque>
#include <utility>

namespace omniflash::grep {
namespace {

constexpr std::size_t kMostTableEntries = std::size_t{1} << 20U;

// The one byte that a node stands for, and when case is ignored the capital.
std::optional<std::uint8_t> byte_of(const Node& node, bool ignore_case) {
  if (node.kind != Node::Kind::kByte || node.bytes.none()) return std::nullopt;
  unsigned first = 0;
  while (!node.bytes[first]) ++first;
  const bool folded = ignore_case && first >= 'A' && first <= 'Z';
  if (node.bytes.count() != (folded ? 2U : 1U)) return std::nullopt;
  return first;
}

}  // namespace

std::optional<Dictionary> Dictionary::of(std::span<const Node> patterns, bool ignore_case) {
  Dictionary made;
  std::vector<std::string> words;
  for (const Node& pattern : patterns) {
    for (const Node& sequence : pattern.parts) {
      if (sequence.parts.empty()) return std::nullopt;
      std::string& word = words.emplace_back();
      for (const Node& node : sequence.parts) {
        const std::optional<std::uint8_t> byte = byte_of(node, ignore_case);
        if (!byte) return std::nullopt;
        std::uint8_t& letter = made.letter_of_[*byte];
        if (letter == 0) letter = made.letters_++;  // none is the newline, so 255 are enough
        word += static_cast<char>(letter);
      }
    }
  }
  if (ignore_case) std::copy_n(&made.letter_of_['A'], 26, &made.letter_of_['a']);
  made.build(std::move(words));
  return made;
}

// A state at which some string ends has the fallback kFound and no children, as a search stops
// there.
void Dictionary::build(std::vector<std::string> words) {
  struct Branch {
    std::span<const std::string> words;  // that start with a state's prefix
    std::size_t depth;
  };
  std::ranges::sort(words);
  states_.emplace_back();
  std::deque<Branch> waiting{{words, 0}};
  for (std::uint32_t at = 0; !waiting.empty(); ++at, waiting.pop_front()) {
    auto [rest, depth] = waiting.front();
    const std::uint32_t fallback = states_[at].fallback;
    states_[at].first_child = states_.size();
    while (fallback != kFound && !rest.empty()) {
      const char last = rest.front()[depth];
      const auto end = std::ranges::find_if(
          rest, [&, place = depth](const std::string& word) { return word[place] != last; });
      const auto letter = static_cast<std::uint8_t>(last);
      State child{.fallback = at == 0 ? 0 : after(fallback, letter), .letter = letter};
      if (rest.front().size() == depth + 1) child.fallback = kFound;
      states_.push_back(child);
      ++states_[at].children;
      waiting.push_back({{rest.begin(), end}, depth + 1});
      rest = {end, rest.end()};
    }
    if (table_.size() + letters_ > kMostTableEntries) continue;
    table_.resize(table_.size() + letters_);
    std::uint32_t* row = &table_[tabled_++ * letters_];
    if (at != 0 && fallback != kFound) std::copy_n(&table_[fallback * letters_], letters_, row);
    const State& state = states_[at];
    for (std::size_t index = 0; index < state.children; ++index) {
      row[states_[state.first_child + index].letter] = child_of(state, index);
    }
  }
}

std::uint32_t Dictionary::child_of(const State& state, std::size_t index) const {
  const std::uint32_t child = state.first_child + index;
  return states_[child].fallback == kFound ? kFound : child;
}

inline std::uint32_t Dictionary::after(std::uint32_t state, std::uint8_t letter) const {
  for (; state >= tabled_; state = states_[state].fallback) {
    const State& from = states_[state];
    for (std::size_t index = 0; index < from.children; ++index) {
      if (states_[from.first_child + index].letter == letter) return child_of(from, index);
    }
  }
  return table_[state * letters_ + letter];
}

std::size_t Dictionary::find(std::string_view text) const {
  std::uint32_t state = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    state = after(state, letter_of_[static_cast<std::uint8_t>(text[at])]);
    if (state == kFound) return at;
  }
  return std::string_view::npos;
}

}  // namespace omniflash::grep
