#include "host/kernels/grep/matcher.hpp"

#include <algorithm>
#include <cstring>

namespace omniflash::grep {
namespace {

// Above this, nearly every line holds one of the strings.
constexpr double kMostChance = 0.05;

bool is_worth_finding(const Required& required) {
  if (required.strings.size() > Finder::kMostStrings) return false;
  if (std::ranges::any_of(required.strings, &Cells::empty)) return false;
  double chance = 0;
  for (const Cells& cells : required.strings) chance += chance_of(cells);
  return required.sufficient || chance < kMostChance;
}

}  // namespace

Matcher::Matcher(std::span<const Node> patterns, bool ignore_case) {
  if (patterns.size() <= Finder::kMostStrings) {
    const Required required = required_strings(patterns);
    if (is_worth_finding(required)) finder_.emplace(required.strings);
    if (finder_ && required.sufficient) return;
  }
  if (!finder_) dictionary_ = Dictionary::of(patterns, ignore_case);
  if (!dictionary_) expressions_.emplace(patterns, ignore_case);
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): it has at least one
std::string_view Matcher::first_in(std::string_view lines) const {
  while (!lines.empty()) {
    const std::size_t place = finder_       ? finder_->find(lines)
                              : dictionary_ ? dictionary_->find(lines)
                                            : expressions_->find(lines);
    if (place == std::string_view::npos) break;
    const auto* before = static_cast<const char*>(memrchr(lines.data(), '\n', place));
    const std::size_t start = before != nullptr ? before + 1 - lines.data() : 0;
    const std::size_t newline = lines.find('\n', place);
    if (newline == std::string_view::npos) break;  // a mapped file has changed
    const std::string_view line = lines.substr(start, newline - start);
    if (!expressions_ || (finder_ ? expressions_->matches(line) : expressions_->confirms(line))) {
      return lines.substr(start, line.size() + 1);
    }
    lines.remove_prefix(newline + 1);
  }
  return {};
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace omniflash::grep
