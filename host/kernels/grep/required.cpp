#include "host/kernels/grep/required.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "driver/abi/grep.hpp"
#include "host/kernels/grep/byte_sets.hpp"

namespace omniflash::grep {
namespace {

using Kind = Node::Kind;
using Strings = std::vector<Cells>;

constexpr std::size_t kMostCells = kGrepSlots * kGrepSlotCells;

// Of the bytes of prose and logs, roughly.
double share_of(const ByteSet& bytes) {
  static const ByteSet plain = named_class("lower") | named_class("digit");
  static const ByteSet commonest = [] {
    std::string_view letters = " etaoinsr012]";
    return take_brackets(letters, false);
  }();
  return std::min(1.0, 0.005 * static_cast<double>(bytes.count()) +
                           0.015 * static_cast<double>((bytes & plain).count()) +
                           0.04 * static_cast<double>((bytes & commonest).count()));
}

Strings only_empty() { return Strings(1); }

double chance_of_any(const Strings& strings) {
  double sum = 0;
  for (const Cells& cells : strings) sum += chance_of(cells);
  return sum;
}

// Each of `fronts` followed by each of `backs`, unless that is more than the card can hold.
std::optional<Strings> joined(const Strings& fronts, const Strings& backs) {
  if (fronts.size() * backs.size() > kGrepSlots) return std::nullopt;
  Strings all;
  for (const Cells& front : fronts) {
    for (const Cells& back : backs) {
      if (front.size() + back.size() > kMostCells) return std::nullopt;
      Cells& both = all.emplace_back(front);
      both.insert(both.end(), back.begin(), back.end());
    }
  }
  return all;
}

struct Facts {
  // Whatever a node matches holds one of these, or with `whole` is one of them.
  Strings strings = only_empty();
  bool whole = false;
};

class Analysis {
 public:
  bool saw_assertion() const { return saw_assertion_; }

  Facts of(const Node& node) {
    switch (node.kind) {
      case Kind::kByte:
        return {{Cells{node.bytes}}, true};
      case Kind::kSequence:
        return of_sequence(node);
      case Kind::kChoice:
        return of_choice(node.parts);
      case Kind::kGroup:
        return of(node.parts[0]);
      case Kind::kRepeat:
        return of_repeat(node, of(node.parts[0]));
      case Kind::kAssertion:
        saw_assertion_ = true;
        return {only_empty(), true};
      case Kind::kReference:
        break;
    }
    return {};
  }

  Facts of_choice(std::span<const Node> parts) {
    Facts all{{}, true};
    for (const Node& part : parts) {
      Facts facts = of(part);
      std::ranges::move(facts.strings, std::back_inserter(all.strings));
      all.whole &= facts.whole;
    }
    return all;
  }

 private:
  static Facts of_repeat(const Node& node, Facts once) {
    if (once.whole && node.least == 0 && node.most == 1) {
      once.strings.emplace_back();
      return once;
    }
    if (node.least == 0) return {only_empty(), node.most == 0};
    if (!once.whole) return once;
    Facts facts{once.strings, node.least == node.most};
    for (std::uint32_t count = 1; count < node.least; ++count) {
      std::optional<Strings> longer = joined(facts.strings, once.strings);
      if (!longer || count == kMostCells) return {facts.strings, false};
      facts.strings = std::move(*longer);
    }
    return facts;
  }

  // Takes the rarest run of parts that can be spelled out.
  Facts of_sequence(const Node& node) {
    Facts best{only_empty(), true};
    Strings run = only_empty();
    const auto consider = [&](const Strings& strings) {
      best.whole = false;
      if (chance_of_any(strings) < chance_of_any(best.strings)) best.strings = strings;
    };
    for (const Node& part : node.parts) {
      // As in x+, which both starts and ends with x.
      const bool repeats = part.kind == Kind::kRepeat && part.least != 0;
      const Facts once = of(repeats ? part.parts[0] : part);
      const Facts facts = repeats ? of_repeat(part, once) : once;
      std::optional<Strings> longer = once.whole ? joined(run, facts.strings) : std::nullopt;
      if (longer) run = std::move(*longer);
      if (longer && facts.whole) continue;
      consider(run);
      if (!once.whole) consider(facts.strings);
      run = once.whole ? facts.strings : only_empty();
    }
    if (best.whole) return {run, true};
    consider(run);
    return best;
  }

  bool saw_assertion_ = false;
};

}  // namespace

double chance_of(std::span<const ByteSet> cells) {
  double chance = 1;
  for (const ByteSet& bytes : cells) chance *= share_of(bytes);
  return chance;
}

// Of equally rare places it takes the last, since names and numbers tend to differ at their ends.
std::size_t rarest_place(std::span<const ByteSet> cells, std::size_t size) {
  std::size_t best = 0;
  for (std::size_t start = 1; start + size <= cells.size(); ++start) {
    if (chance_of(cells.subspan(start, size)) <= chance_of(cells.subspan(best, size))) best = start;
  }
  return best;
}

Required required_strings(std::span<const Node> patterns) {
  Analysis analysis;
  Facts facts = analysis.of_choice(patterns);
  return {std::move(facts.strings), facts.whole && !analysis.saw_assertion()};
}

}  // namespace omniflash::grep
