#include "host/kernels/grep/filter.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "host/kernels/grep/required.hpp"

namespace omniflash::grep {
namespace {

// With more, every slot would accept nearly anything.
constexpr std::size_t kMostStrings = 256;
constexpr double kUselessChance = 0.5;

std::size_t slots_for(const Cells& cells) {
  return (cells.size() + kGrepSlotCells - 1) / kGrepSlotCells;
}

// What a cell accepts once it accepts these.
ByteSet widened(const ByteSet& bytes) {
  unsigned lows = 0;
  unsigned highs = 0;
  for (unsigned byte = 0; byte < 256; ++byte) {
    if (!bytes[byte]) continue;
    lows |= 1U << byte % 16;
    highs |= 1U << byte / 16;
  }
  ByteSet wide;
  for (unsigned high = 0; high < 16; ++high) {
    if ((highs >> high & 1U) != 0) wide |= ByteSet(lows) << std::size_t{16} * high;
  }
  return wide;
}

Cells rarest_piece(std::span<const ByteSet> cells, std::size_t size) {
  const auto piece = cells.subspan(rarest_place(cells, size), std::min(size, cells.size()));
  return {piece.begin(), piece.end()};
}

// Strings of like length share a slot, which then accepts any mixture of them.
std::vector<Cells> share_slots(std::vector<Cells> strings) {
  for (Cells& cells : strings) cells = rarest_piece(cells, kGrepSlotCells);
  std::ranges::stable_sort(strings, {}, &Cells::size);
  std::vector<Cells> shared;
  for (std::size_t index = 0; index < strings.size(); ++index) {
    if (index * kGrepSlots / strings.size() == shared.size()) shared.push_back(strings[index]);
    for (std::size_t cell = 0; cell < shared.back().size(); ++cell) {
      shared.back()[cell] |= strings[index][cell];
    }
  }
  return shared;
}

// The longest string gives up a slot until all fit.
void shorten(std::vector<Cells>& strings) {
  for (;;) {
    std::size_t slots = 0;
    for (const Cells& cells : strings) slots += slots_for(cells);
    if (slots <= kGrepSlots) return;
    Cells& longest = *std::ranges::max_element(strings, {}, &Cells::size);
    longest = rarest_piece(longest, (slots_for(longest) - 1) * kGrepSlotCells);
  }
}

void place(Cells cells, std::size_t& slot, Filter& filter) {
  cells.insert(cells.begin(), slots_for(cells) * kGrepSlotCells - cells.size(), ~ByteSet());
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const std::size_t cell = index % kGrepSlotCells;
    const auto bit = static_cast<std::uint16_t>(1U << (slot + index / kGrepSlotCells));
    for (unsigned byte = 0; byte < 256; ++byte) {
      if (!cells[index][byte]) continue;
      filter.table.nibble[byte % 16].low[cell] |= bit;
      filter.table.nibble[byte / 16].high[cell] |= bit;
    }
    if (index >= kGrepSlotCells) filter.continuing |= bit;
    if (index + 1 == cells.size()) filter.ending |= bit;
  }
  slot += slots_for(cells);
}

}  // namespace

std::optional<Filter> make_filter(std::span<const Node> patterns) {
  if (patterns.size() > kMostStrings) return std::nullopt;
  const Required required = required_strings(patterns);
  if (required.strings.size() > kMostStrings ||
      std::ranges::any_of(required.strings, &Cells::empty)) {
    return std::nullopt;
  }
  std::vector<Cells> strings = required.strings;
  if (strings.size() > kGrepSlots) strings = share_slots(std::move(strings));
  for (Cells& cells : strings) std::ranges::transform(cells, cells.begin(), widened);
  shorten(strings);

  Filter filter{.exact = required.sufficient && strings == required.strings};
  std::size_t slot = 0;
  for (const Cells& cells : strings) {
    place(cells, slot, filter);
    filter.chance += chance_of(cells);
  }
  if (!filter.exact && filter.chance >= kUselessChance) return std::nullopt;
  return filter;
}

}  // namespace omniflash::grep
