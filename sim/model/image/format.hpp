// The records of an image, and where they lie in its file. docs/reference/image.md describes every
// byte, and a change needs a new version and a new fixture.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "driver/abi/ports.hpp"
#include "sim/model/image/file.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim::image {

constexpr std::uint32_t kVersion = 2;
constexpr std::uint64_t kHeaderBytes = 65536;
constexpr std::uint32_t kSectorBytes = 512;
// So many pages of the write buffer share a page of parity.
constexpr std::uint32_t kGroupPages = 16;

using Page = std::array<std::byte, kPageBytes>;

// CRC32C, going on from that of earlier bytes. That of zeros is never zero.
std::uint32_t checksum(Bytes bytes, std::uint32_t before = 0);
bool all_zeros(Bytes bytes);
void xor_into(Page& sum, const std::byte* page);

// For the records that start with the checksum of their other bytes.
template <typename Record>
std::uint32_t checksum_after_own(const Record& record) {
  return checksum(bytes_of(record).subspan(sizeof record.crc));
}

// Names the checkpoint in force, and how much of the log after it is known to be on the disk.
struct Root {
  std::uint32_t crc;
  std::uint32_t reserved;
  std::uint64_t checkpoint;
  std::uint64_t sealed_bytes;
  std::array<std::byte, kSectorBytes - 24> padding;
};

// Where one saved page of RAM is.
struct Place {
  static constexpr std::uint32_t kZeros = 0;
  static constexpr std::uint32_t kUnknown = ~0U;  // only in memory, once the map is damaged

  std::uint32_t frame = kZeros;
  std::uint32_t crc = 0;
};

struct MapSector {
  static constexpr std::uint32_t kPlaces = 62;

  std::uint32_t crc;
  std::uint32_t number;
  std::uint64_t checkpoint;
  std::array<Place, kPlaces> places;
};

// Heads the changes that one append added to the log.
struct LogRecord {
  std::uint32_t crc;    // of the rest and the changes, going on from the last record's
  std::uint32_t bytes;  // of the changes
  std::uint32_t salt;   // random for each open, so that no record fits on to an abandoned one
  std::uint32_t is_sync;
};

struct Change {
  enum class Kind : std::uint32_t { kStore = 1, kMove = 2, kProgram = 3, kErase = 4 };

  Kind kind;
  // kStore: how many bytes follow. kMove: the page's CRC. kProgram: that of the page and its spare.
  std::uint32_t value;
  // kStore: an offset in the tables. kMove: a place, with its frame in the upper half. kProgram: a
  // page of flash. kErase: a block.
  std::uint64_t target;
};

// What the image knows of a block of flash. An erase changes only this.
struct Fill {
  static constexpr std::uint16_t kNeverUsed = 0;
  static constexpr std::uint16_t kChanged = 0xFFFF;

  std::uint16_t pages;     // that are programmed
  std::uint16_t reviewed;  // 1 + the pages that held data when the rest were given back
};

static_assert(sizeof(Root) == kSectorBytes && sizeof(MapSector) == kSectorBytes &&
                  sizeof(LogRecord) == 16 && sizeof(Change) == 16 && sizeof(Fill) == 4,
              "fixed by the image format");

// The saved RAM is the controller's tables, then the fills, and apart from those the buffer. Places
// are numbered through the first copy of the tables, the second, the buffer and its parity.
struct Layout {
  explicit Layout(const Profile& profile);

  std::uint32_t table_place(unsigned copy, std::uint32_t page) const {
    return copy * table_pages + page;
  }
  std::uint32_t buffer_place(std::uint32_t page) const { return 2 * table_pages + page; }
  std::uint32_t parity_place(std::uint32_t group) const {
    return buffer_place(buffer_pages) + group;
  }
  std::uint32_t places() const { return parity_place(groups); }
  std::uint32_t map_sectors() const { return (places() - 1) / MapSector::kPlaces + 1; }

  std::uint64_t spare_at(std::uint64_t page) const { return spares + page * sizeof(Spare); }
  std::uint64_t page_at(std::uint64_t page) const { return pages + page * kPageBytes; }
  std::uint64_t frame_at(std::uint32_t frame) const {
    return frames + std::uint64_t{frame - 1} * kPageBytes;
  }
  std::uint64_t map_at(unsigned copy, std::uint64_t checkpoint) const {
    return maps[copy][checkpoint % 2];
  }

  std::uint32_t blocks;
  std::uint32_t pages_per_block;
  std::uint32_t table_pages;  // with the fills
  std::uint32_t buffer_pages;
  std::uint32_t groups;
  std::uint32_t last_frame;
  std::uint64_t log_bytes;
  // Offsets in the RAM. In the saved tables, the fills take the buffer's place.
  std::uint64_t block_records;
  std::uint64_t buffer;
  // Offsets in the file.
  std::uint64_t spares;
  std::uint64_t pages;
  std::uint64_t end_of_version_1;
  std::array<std::uint64_t, 2> roots;
  std::array<std::array<std::uint64_t, 2>, 2> maps;
  std::array<std::uint64_t, 2> logs;
  std::uint64_t frames;
  std::uint64_t second_header;
  std::uint64_t end;
};

Root make_root(std::uint64_t checkpoint, std::uint64_t sealed_bytes);
std::vector<MapSector> make_map(std::uint64_t checkpoint, std::span<const Place> places);

}  // namespace omniflash::sim::image
