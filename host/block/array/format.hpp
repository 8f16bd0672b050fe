// What an array keeps on each drive besides data: a superblock in page 0, then the slots of the
// write log. docs/guides/array.md describes every byte, and a change needs a new version and
// fixture.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "driver/abi/units.hpp"
#include "host/block/array/layout.hpp"

namespace omniflash::array {

constexpr std::uint32_t kFormatVersion = 2;
constexpr std::uint32_t kMaxChunkPages = 256;
constexpr std::uint32_t kMaxLogSlots = 256;
// An array is made in two steps. Until the second, its drives are still free.
constexpr std::uint64_t kUnfinishedGeneration = 1;

// An array's stripes are cut into 64 regions, and this has a bit for each.
using RegionSet = std::uint64_t;
constexpr unsigned kRegions = 64;

using Page = std::array<std::byte, kPageBytes>;

inline bool all_zeros(std::span<const std::byte> bytes) {
  return bytes.empty() || (bytes[0] == std::byte{0} &&
                           std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

struct Superblock {
  std::array<char, 8> magic{'O', 'M', 'N', 'I', 'A', 'R', 'R', 'Y'};
  std::uint32_t version = kFormatVersion;
  std::uint32_t crc = 0;
  std::array<std::uint64_t, 2> array_id{};
  std::uint64_t generation = 0;
  // Random, so that copies of an array that have been served apart do not pass for each other.
  std::uint64_t token = 0;
  std::uint64_t previous_token = 0;
  std::uint64_t stripes = 0;
  std::uint64_t rebuilt_stripes = 0;
  std::uint32_t drives = 0;
  std::uint32_t chunk_pages = 0;
  std::uint32_t log_slots = 0;  // on each drive
  std::uint32_t position = 0;   // the only field in which the drives differ
  DriveSet members = 0;         // those that have had every write since they joined
  DriveSet rebuilding = 0;      // the member, if any, that is whole only below `rebuilt_stripes`
  std::uint32_t dirty = 0;      // 1 while a write may be in flight
  std::uint32_t reserved = 0;
  // Zero in version 1.
  std::uint64_t flushes = 0;         // that had writes to cover, and that this drive has begun
  std::uint64_t common_flushes = 0;  // of those, how many every member has ended
  RegionSet unflushed = 0;           // where a crash of the host may leave parity behind its data

  std::uint64_t stripes_per_region() const { return (stripes + kRegions - 1) / kRegions; }
  // A header, and a band as large as a stripe with its parity.
  std::uint64_t slot_pages() const { return 1 + std::uint64_t{drives} * chunk_pages; }
  Layout layout() const {
    const std::uint64_t chunks = (log_slots * slot_pages() + chunk_pages) / chunk_pages;
    return {drives, chunk_pages, stripes, chunks * chunk_pages};
  }
  std::uint64_t drive_bytes() const { return layout().drive_page(stripes) * kPageBytes; }
  // Whether a drive with this superblock has all that was written under `newest`. It may be a step
  // behind, since power can fail while the superblocks change, and no write follows until all have.
  bool follows(const Superblock& newest) const {
    return array_id == newest.array_id && position < newest.drives &&
           has(newest.members, position) &&
           (token == newest.token || token == newest.previous_token) &&
           flushes >= newest.common_flushes;
  }
};

// The first page of a log slot. A write's is followed by the band's columns and then its parity.
struct LogHeader {
  enum class Kind : std::uint32_t { kWrite = 1, kTrim = 2 };

  std::array<char, 8> magic{'O', 'M', 'N', 'I', 'A', 'L', 'O', 'G'};
  std::uint32_t crc = 0;
  Kind kind = Kind::kWrite;
  std::uint64_t stripe = 0;
  std::uint64_t end_stripe = 0;  // a trim covers this slot's stripes from `stripe` up to here
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  std::uint32_t first_column = 0;
  std::uint32_t columns = 0;

  Band band() const { return {stripe, first_row, rows, first_column, columns}; }
  std::uint64_t record_pages() const {
    return kind == Kind::kTrim ? 1 : 1 + std::uint64_t{rows} * (columns + 1);
  }
};

static_assert(sizeof(Superblock) == 128 && sizeof(LogHeader) == 48, "fixed by the format");

Page encode(Superblock superblock);
// Nothing if the page is no superblock. Throws InputError if it is a damaged or a newer one.
std::optional<Superblock> decode_superblock(const Page& page);

// Fills the first page of `record`, whose other pages are ready.
void seal(LogHeader header, std::span<std::byte> record);
// Nothing unless the page starts a record that fits `layout`.
std::optional<LogHeader> decode_log_header(std::span<const std::byte> page, const Layout& layout);
// Whether all of the record reached its drive.
bool is_whole(std::span<const std::byte> record);

}  // namespace omniflash::array
