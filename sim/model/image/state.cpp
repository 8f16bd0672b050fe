#include "sim/model/image/state.hpp"

#include <algorithm>

namespace omniflash::sim::image {

State::State(const Layout& image_layout)
    : layout(image_layout),
      tables(std::uint64_t{layout.table_pages} * kPageBytes),
      places(layout.places()),
      changed_table_pages(layout.table_pages),
      stale_groups(layout.groups) {}

bool State::is_possible(const Change& change) const {
  const auto place = static_cast<std::uint32_t>(change.target);
  switch (change.kind) {
    case Change::Kind::kStore:
      return change.value != 0 && change.target < tables.bytes().size() &&
             change.value <= tables.bytes().size() - change.target;
    case Change::Kind::kMove:
      return place >= layout.buffer_place(0) && place < layout.places() &&
             change.target >> 32U <= layout.last_frame;
    case Change::Kind::kProgram:
      return change.target / layout.pages_per_block < layout.blocks;
    case Change::Kind::kErase:
      return change.target < layout.blocks;
  }
  return false;
}

void State::apply(const Change& change, Bytes stored) {
  const auto set_fill = [this](std::uint64_t block, std::uint64_t pages) {
    store(offset_of_fill(block), bytes_of(Fill{static_cast<std::uint16_t>(pages), Fill::kChanged}));
  };
  const auto place = static_cast<std::uint32_t>(change.target);
  switch (change.kind) {
    case Change::Kind::kStore:
      return store(change.target, stored);
    case Change::Kind::kProgram:
      return set_fill(change.target / layout.pages_per_block,
                      change.target % layout.pages_per_block + 1);
    case Change::Kind::kErase:
      return set_fill(change.target, 0);
    case Change::Kind::kMove:
      places[place] = {static_cast<std::uint32_t>(change.target >> 32U), change.value};
      if (place < layout.parity_place(0)) {
        stale_groups[(place - layout.buffer_place(0)) / kGroupPages] = true;
      } else {
        stale_groups[place - layout.parity_place(0)] = false;
      }
  }
}

void State::store(std::uint64_t offset, Bytes bytes) {
  std::memcpy(tables.at<std::byte>(offset), bytes.data(), bytes.size());
  for (auto page = offset / kPageBytes; page < pages_for(offset + bytes.size()); ++page) {
    changed_table_pages[page] = true;
  }
}

bool each_change(const State& state, Bytes changes,
                 const std::function<void(const Change&, Bytes)>& visit) {
  while (changes.size() >= sizeof(Change)) {
    Change change;
    std::memcpy(&change, changes.data(), sizeof change);
    changes = changes.subspan(sizeof change);
    const std::size_t stored = change.kind == Change::Kind::kStore ? change.value : 0;
    if (!state.is_possible(change) || stored > changes.size()) return false;
    visit(change, changes.first(stored));
    changes = changes.subspan(stored);
  }
  return changes.empty();
}

void read_frames(const File& file, const Layout& layout, std::span<const Place> places,
                 std::span<std::byte> target) {
  for (std::size_t first = 0, end = 0; first < places.size(); first = end) {
    const std::uint32_t frame = places[first].frame;
    const bool is_saved = frame != Place::kZeros && frame <= layout.last_frame;
    ++end;
    while (is_saved && end < places.size() && places[end].frame == frame + (end - first)) ++end;
    const auto run = target.subspan(first * kPageBytes, (end - first) * kPageBytes);
    if (is_saved) {
      file.read(layout.frame_at(frame), run);
    } else if (!all_zeros(run)) {  // so that untouched memory stays so
      std::ranges::fill(run, std::byte{0});
    }
  }
}

}  // namespace omniflash::sim::image
