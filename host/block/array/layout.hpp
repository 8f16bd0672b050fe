// Where an array's pages lie on its drives: RAID-5, left-symmetric. Arithmetic only.
//
// A stripe is one chunk of each drive, at the same pages. Parity starts on the last drive and moves
// back by one with each stripe, and the data columns follow it, wrapping.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace omniflash::array {

// A bit for each drive.
using DriveSet = std::uint32_t;

constexpr unsigned kMinDrives = 3;
constexpr unsigned kMaxDrives = 32;
constexpr std::uint32_t kDefaultChunkPages = 16;

constexpr DriveSet only(unsigned drive) { return DriveSet{1} << drive; }
constexpr DriveSet all_of(unsigned drives) { return ~DriveSet{0} >> (kMaxDrives - drives); }
constexpr bool has(DriveSet set, unsigned drive) { return (set & only(drive)) != 0; }

// A rectangle of one stripe: the same rows of neighbouring data columns.
struct Band {
  std::uint64_t stripe = 0;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  unsigned first_column = 0;
  unsigned columns = 0;

  constexpr unsigned end_column() const { return first_column + columns; }
};

struct Layout {
  unsigned drives = 0;
  std::uint32_t chunk_pages = kDefaultChunkPages;
  std::uint64_t stripes = 0;
  std::uint64_t first_page = 0;  // of stripe 0, on every drive

  constexpr unsigned columns() const { return drives - 1; }
  constexpr std::uint64_t stripe_pages() const { return std::uint64_t{columns()} * chunk_pages; }
  constexpr std::uint64_t capacity_pages() const { return stripes * stripe_pages(); }

  constexpr unsigned parity_drive(std::uint64_t stripe) const {
    return drives - 1 - static_cast<unsigned>(stripe % drives);
  }
  constexpr unsigned data_drive(std::uint64_t stripe, unsigned column) const {
    return (parity_drive(stripe) + 1 + column) % drives;
  }
  constexpr DriveSet data_drives(const Band& band) const {
    DriveSet set = 0;
    for (unsigned column = band.first_column; column < band.end_column(); ++column)
      set |= only(data_drive(band.stripe, column));
    return set;
  }

  // Where a stripe or a band starts on each drive.
  constexpr std::uint64_t drive_page(std::uint64_t stripe) const {
    return first_page + stripe * chunk_pages;
  }
  constexpr std::uint64_t drive_page(const Band& band) const {
    return drive_page(band.stripe) + band.first_row;
  }
  // The array's page that is a band's first in one column.
  constexpr std::uint64_t array_page(const Band& band, unsigned column) const {
    return band.stripe * stripe_pages() + std::uint64_t{column} * chunk_pages + band.first_row;
  }

  // Cuts a run of the array's pages into bands that share no row: at most three of a stripe.
  template <typename Visit>
  constexpr void each_band(std::uint64_t page, std::uint64_t pages, Visit visit) const {
    while (pages != 0) {
      const auto from = static_cast<std::uint32_t>(page % stripe_pages());
      const auto to = static_cast<std::uint32_t>(std::min(stripe_pages(), from + pages));
      const std::uint32_t from_row = from % chunk_pages;
      const std::uint32_t to_row = to % chunk_pages;
      const std::uint32_t cuts[] = {0, std::min(from_row, to_row), std::max(from_row, to_row),
                                    chunk_pages};
      for (unsigned i = 0; i < 3; ++i) {
        const unsigned first = from / chunk_pages + (cuts[i] < from_row ? 1 : 0);
        const unsigned end = to / chunk_pages + (cuts[i] < to_row ? 1 : 0);
        if (cuts[i] == cuts[i + 1] || first >= end) continue;
        visit(Band{page / stripe_pages(), cuts[i], cuts[i + 1] - cuts[i], first, end - first});
      }
      page += to - from;
      pages -= to - from;
    }
  }

  // What a write of `band` must read. The new parity is the XOR of all that is read and the new
  // data, whether this is the old data with the old parity, or the columns that stay as they are.
  constexpr DriveSet reads_before_write(const Band& band, DriveSet absent = 0) const {
    const DriveSet parity = only(parity_drive(band.stripe));
    const DriveSet changed = data_drives(band) | parity;
    const DriveSet unchanged = all_of(drives) & ~changed;
    if ((changed & absent) != 0) return unchanged;
    if ((unchanged & absent) != 0) return changed;
    return std::popcount(changed) < std::popcount(unchanged) ? changed : unchanged;
  }
};

}  // namespace omniflash::array
