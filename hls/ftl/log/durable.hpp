// The log layout's records in card memory. They lie in the tables of ../tables.hpp:
//
//   checkpoints  the DurableTenancy
//   stamps  the map, which is thus in capacitor-backed RAM
//   blocks  a record for each superblock
//   slots   a BufferSlot for each slot that the map names
//   owners  for each valid Unit, its logical page plus one. Recovery rebuilds it from the map
#pragma once

#include <cstddef>

#include "driver/abi/crc32c.hpp"
#include "hls/common/memory.hpp"
#include "hls/ftl/log/geometry.hpp"
#include "hls/ftl/tables.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// Where a logical page is: nowhere, in a slot of the buffer, or in a unit of flash.
enum class Location : std::uint32_t {};

constexpr auto kNowhere = Location(0);
constexpr auto kLost = Location(1);  // GC could neither read nor rebuild it
constexpr std::uint32_t kFirstSlot = 2;
constexpr std::uint32_t kFirstUnit = 2 * kMaxBufferSlots;
constexpr unsigned kLocationBits = 30;
constexpr std::uint32_t kMaxUnits = (1U << kLocationBits) - kFirstUnit;

constexpr Location in_slot(std::uint32_t slot) { return Location(kFirstSlot + slot); }
constexpr Location on_flash(Unit unit) { return Location(kFirstUnit + raw(unit)); }
constexpr bool is_on_flash(Location where) { return raw(where) >= kFirstUnit; }
constexpr bool is_in_slot(Location where) {
  return raw(where) >= kFirstSlot && !is_on_flash(where);
}
constexpr std::uint32_t slot_of(Location where) { return raw(where) - kFirstSlot; }
constexpr Unit unit_of(Location where) { return Unit(raw(where) - kFirstUnit); }

// An entry of the map is a Location, under two bits that count how hot the page is.
constexpr std::uint32_t kHottest = 3;
constexpr std::uint32_t entry_for(Location where, std::uint32_t heat) {
  return heat << kLocationBits | raw(where);
}
constexpr Location location_in(std::uint32_t entry) {
  return Location(entry & first_members(kLocationBits));
}
constexpr std::uint32_t heat_in(std::uint32_t entry) { return entry >> kLocationBits; }

constexpr CardAddress entry_address(const Layout& at, LogicalPage page) {
  return at.stamps + CardAddress{raw(page)} * 4;
}
constexpr CardAddress owner_address(const Layout& at, Unit unit) {
  return at.owners + CardAddress{raw(unit)} * 4;
}

// The `unused` word of a BufferSlot says where the page came from: GC, or the host with a handle.
constexpr std::uint32_t kFromGc = 1;
constexpr unsigned kHandleShift = 1;
// It also says that the map has named the slot, at the record's sequence. Only the repair of an
// image needs that, and the order in a unit's spare: they say which copy of a page is the newest.
constexpr std::uint32_t kWasMapped = 1U << 31U;

// All zeros for a new superblock.
struct SuperblockRecord {
  std::uint64_t opened_at;  // in pages that its tenant has written
  std::uint32_t erases;
  Members members;  // that its stripes span; none while it is free
  Members bad;
  Members factory_bad;
  std::uint32_t claimed;  // rows whose program may have begun, or all once it is closed
  std::uint8_t group;
  std::uint8_t tenant;   // that holds it, even while it is free
  std::uint8_t suspect;  // it has a bad or weak page, so its data is to be moved
  std::uint8_t along;    // Geometry's, when this was written
};

static_assert(sizeof(SuperblockRecord) == 32, "fixed by the image format");

constexpr Words<8> words_of(const SuperblockRecord& record) {
  return {{low_word(record.opened_at), high_word(record.opened_at), record.erases, record.members,
           record.bad, record.factory_bad, record.claimed,
           record.group | std::uint32_t{record.tenant} << 8U |
               std::uint32_t{record.suspect} << 16U | std::uint32_t{record.along} << 24U}};
}

inline SuperblockRecord record_from(const Words<8>& words) {
  return {words.pair(0),
          words.word[2],
          words.word[3],
          words.word[4],
          words.word[5],
          words.word[6],
          static_cast<std::uint8_t>(words.word[7]),
          static_cast<std::uint8_t>(words.word[7] >> 8U),
          static_cast<std::uint8_t>(words.word[7] >> 16U),
          static_cast<std::uint8_t>(words.word[7] >> 24U)};
}

// Dies are grouped anew only while every superblock is free. Each record is first given, in
// `opened_at`, the bad members that it will have, so that one write can then change them all.
constexpr SuperblockRecord as_grouped(const SuperblockRecord& record, bool along) {
  if ((record.along != 0) == along) return record;
  return {0,
          record.erases,
          0,
          low_word(record.opened_at),
          high_word(record.opened_at),
          0,
          0,
          record.tenant,
          0,
          static_cast<std::uint8_t>(along ? 1 : 0)};
}

// Where a set's wear stood at its last swap. Both count erases of superblocks, and wrap.
struct WearMark {
  std::uint32_t set_erases;
  std::uint32_t drive_erases;
};

// All zeros for a drive that was never divided. A change fills the copy that does not count, and
// then writes the first line. A swap rewrites the one line of `set_owners`.
struct DurableTenancy {
  struct Copy {
    Tenancy tenancy;
    std::uint8_t set_owners[kMaxSets];
  };

  std::uint32_t copy;  // the one that counts
  std::uint32_t along;
  std::uint32_t swaps;
  std::uint32_t reserved[13];
  WearMark marks[kMaxSets];
  Copy copies[2];
};

static_assert(sizeof(DurableTenancy) == 5184, "fixed by the image format");

constexpr std::uint32_t kTermsLine = offsetof(Tenancy, tenants) / kLineBytes;
constexpr std::uint32_t kOwnersLine = offsetof(Tenancy, owners) / kLineBytes;
constexpr std::uint32_t kTenancyLines = sizeof(Tenancy) / kLineBytes;

constexpr CardAddress copy_address(const Layout& at, std::uint32_t copy) {
  return at.checkpoints + offsetof(DurableTenancy, copies) + copy * sizeof(DurableTenancy::Copy);
}
constexpr CardAddress mark_address(const Layout& at, std::uint32_t set) {
  return at.checkpoints + offsetof(DurableTenancy, marks) + set * sizeof(WearMark);
}

constexpr std::uint32_t byte_in(const Line& line, std::uint32_t offset) {
  return line.word[offset / 4] >> offset % 4 * 8 & 0xFFU;
}

constexpr std::uint32_t crc_of_zeros() {
  std::uint32_t remainder = ~0U;
  for (std::uint32_t i = 0; i < kPageBytes * 8; ++i) remainder = crc32c_times_x(remainder);
  return ~remainder;
}

constexpr std::uint32_t kCrcOfZeros = crc_of_zeros();

// The `sequence` in a unit's spare. A page that is misplaced, or older than the last erase, has
// another. Parity's `members` is the XOR of the CRCs of the data that it covers.
constexpr std::uint64_t stamp_for(Unit unit, std::uint32_t erases) {
  return (std::uint64_t{erases} + 1) << 32U | raw(unit);
}

// Of a unit of data: a sequence at which the map named these bytes for its page.
constexpr std::uint64_t order_in(const Spare& spare) {
  return std::uint64_t{spare.reserved[1]} << 32U | spare.reserved[0];
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
