#include "sim/model/image/load.hpp"

#include <algorithm>
#include <optional>

#include "hls/ftl/tables.hpp"
#include "sim/model/image/log.hpp"

namespace omniflash::sim::image {
namespace {

bool matches(const Place& place, Bytes page) {
  return place.frame == Place::kZeros ||
         (place.frame != Place::kUnknown && checksum(page) == place.crc);
}

// With no root, the newer of the two maps is the best guess.
Root guess_root(const File& file, const Layout& layout) {
  std::uint64_t newest = 0;
  for (const auto& copy : layout.maps) {
    for (const std::uint64_t map : copy) {
      MapSector first;
      file.read(map, writable_bytes_of(first));
      if (first.crc == checksum_after_own(first)) newest = std::max(newest, first.checkpoint);
    }
  }
  return make_root(newest, 0);
}

Root load_root(const File& file, State& state, Damage& damage) {
  std::vector<Root> roots;
  for (const std::uint64_t offset : state.layout.roots) {
    Root root;
    file.read(offset, writable_bytes_of(root));
    if (root.crc == checksum_after_own(root)) roots.push_back(root);
  }
  damage.records += state.layout.roots.size() - roots.size();
  damage.lost_root = roots.empty();
  if (roots.empty()) return guess_root(file, state.layout);
  state.tidy = roots.front().crc == roots.back().crc;
  return std::ranges::max(
      roots, {}, [](const Root& root) { return std::pair(root.checkpoint, root.sealed_bytes); });
}

void load_map(const File& file, State& state, Damage& damage) {
  const Layout& layout = state.layout;
  state.places.assign(std::size_t{layout.map_sectors()} * MapSector::kPlaces, {Place::kUnknown});
  std::vector<MapSector> map(layout.map_sectors());
  const auto in_file = [&](const Place& place) { return place.frame <= layout.last_frame; };
  for (const unsigned copy : {0U, 1U}) {
    file.read(layout.map_at(copy, state.checkpoint), std::as_writable_bytes(std::span(map)));
    for (std::size_t number = 0; number < map.size(); ++number) {
      const MapSector& sector = map[number];
      if (sector.crc == checksum_after_own(sector) && sector.number == number &&
          sector.checkpoint == state.checkpoint && std::ranges::all_of(sector.places, in_file)) {
        std::ranges::copy(sector.places, &state.places[number * MapSector::kPlaces]);
      } else {
        ++damage.records;
      }
    }
  }
  state.places.resize(layout.places());
}

// Two damaged copies of a page seldom lack the same sector.
bool piece_together(const Place& place, const Page& first, const Page& second,
                    std::span<std::byte> page) {
  constexpr std::size_t kSectors = kPageBytes / kSectorBytes;
  for (unsigned choice = 0; choice < 1U << kSectors; ++choice) {
    for (std::size_t at = 0; at < kPageBytes; at += kSectorBytes) {
      const Page& source = (choice >> at / kSectorBytes & 1U) != 0 ? first : second;
      std::memcpy(&page[at], &source[at], kSectorBytes);
    }
    if (matches(place, page)) return true;
  }
  std::ranges::fill(page, std::byte{0});
  return false;
}

void load_table_page(const File& file, std::uint32_t number, State& state, Damage& damage) {
  const Layout& layout = state.layout;
  const std::array places{state.places[layout.table_place(0, number)],
                          state.places[layout.table_place(1, number)]};
  if (places[0].frame == Place::kZeros && places[1].frame == Place::kZeros) return;
  std::array<Page, 2> copies{};
  read_frames(file, layout, places, std::as_writable_bytes(std::span(copies)));
  const std::array sound{matches(places[0], copies[0]), matches(places[1], copies[1])};
  damage.records += std::ranges::count(sound, false);
  state.changed_table_pages[number] = !sound[0] || !sound[1];
  if (sound[0] || sound[1]) {
    std::ranges::copy(copies[sound[0] ? 0 : 1], state.table_page(number).begin());
  } else if (!piece_together(places[0], copies[0], copies[1], state.table_page(number))) {
    damage.lost_table_pages.push_back(number);
  }
}

Page rebuild_buffer_page(const File& file, const Layout& layout, std::span<const Place> places,
                         std::uint32_t number) {
  const std::uint32_t group = number / kGroupPages;
  Page sum{};
  Page other{};
  for (std::uint32_t member = group * kGroupPages;
       member < std::min((group + 1) * kGroupPages, layout.buffer_pages); ++member) {
    const auto place = member == number ? layout.parity_place(group) : layout.buffer_place(member);
    read_frames(file, layout, places.subspan(place, 1), other);
    xor_into(sum, other.data());
  }
  return sum;
}

void load_buffer(const File& file, std::span<const Place> synced_places, State& state,
                 std::span<std::byte> buffer, Damage& damage) {
  const Layout& layout = state.layout;
  const auto places = std::span(state.places).subspan(layout.buffer_place(0), layout.buffer_pages);
  read_frames(file, layout, places, buffer);
  for (std::uint32_t number = 0; number < layout.buffer_pages; ++number) {
    const auto page = buffer.subspan(std::size_t{number} * kPageBytes, kPageBytes);
    if (matches(places[number], page)) continue;
    ++damage.records;
    Page found;
    std::ranges::copy(page, found.begin());
    const Page rebuilt = rebuild_buffer_page(file, layout, synced_places, number);
    if (!piece_together(places[number], found, rebuilt, page)) std::ranges::fill(page, kLostByte);
    std::ranges::copy(page, state.homeless_pages[number].begin());
  }
  Page parity{};
  for (std::uint32_t group = 0; group < layout.groups; ++group) {
    const Place& place = state.places[layout.parity_place(group)];
    if (state.stale_groups[group] || place.frame == Place::kZeros) continue;
    read_frames(file, layout, {&place, 1}, parity);
    state.stale_groups[group] = !matches(place, parity);
    if (state.stale_groups[group]) ++damage.records;
  }
}

}  // namespace

Damage load(const File& file, State& state, std::span<std::byte> buffer) {
  Damage damage;
  const Root root = load_root(file, state, damage);
  state.checkpoint = root.checkpoint;
  load_map(file, state, damage);
  for (std::uint32_t page = 0; page < state.layout.table_pages; ++page) {
    load_table_page(file, page, state, damage);
  }
  load_buffer(file, replay_log(file, root.sealed_bytes, state, damage), state, buffer, damage);
  if (damage.records != 0) state.tidy = false;
  return damage;
}

void load_version_1(const File& file, State& state, std::span<std::byte> buffer) {
  const Layout& layout = state.layout;
  Page page;
  for (std::uint64_t offset = 0; offset < layout.buffer + buffer.size(); offset += kPageBytes) {
    file.read(kHeaderBytes + offset, page);
    if (all_zeros(page)) continue;
    if (offset < layout.buffer) {
      state.store(offset, page);
    } else {
      std::ranges::copy(page, &buffer[offset - layout.buffer]);
      state.homeless_pages[(offset - layout.buffer) / kPageBytes] = page;
    }
  }
  // Version 1 zeroed the spares that it erased, so a page that was only claimed reads as erased.
  for (std::uint32_t block = 0; block < layout.blocks; ++block) {
    const ftl::Block& record = state.tables.at<ftl::Block>(layout.block_records)[block];
    if (record.claimed == 0 && record.erase_count == 0) continue;
    state.store(state.offset_of_fill(block), bytes_of(Fill{record.claimed, Fill::kChanged}));
  }
}

}  // namespace omniflash::sim::image
