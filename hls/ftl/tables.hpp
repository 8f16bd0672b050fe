// The FTL's records in card memory, and where they lie. All of it starts as zeros on a new drive.
#pragma once

#include "hls/ftl/config.hpp"

namespace omniflash {
namespace ftl {

// In capacitor-backed RAM. These records are part of the image format.

// The last is never saved: it is set before the start, for an image that is only to be read.
enum class ReadOnly : std::uint32_t { kNo, kOutOfSpares, kDeadPlane, kDataPathFault, kProtected };

// A change to one stripe's stamps that has been decided, and may not all be stored: see stamps.hpp.
struct Stamping {
  std::uint32_t stripe_plus_one;  // 0 for none
  std::uint32_t stamp;
  Members members;
  Members holding;
};

// Counts since the drive was made.
struct Lifetime {
  std::uint64_t written_pages;
  std::uint64_t host_programs;
  std::uint64_t parity_programs;
  std::uint64_t gc_programs;
  std::uint64_t metadata_programs;
  std::uint64_t failed_programs;
  std::uint64_t failed_erases;
  std::uint64_t scrubbed_pages;
  std::uint64_t refreshed_pages;  // rewritten while ECC could still correct them
  std::uint64_t repaired_pages;
  std::uint64_t unrecovered_reads;
};

struct DurableHeader {
  std::uint64_t sequence;  // the last one given to a buffered page, a flush or a block
  Stamping stamping;
  Lifetime lifetime;
  ReadOnly read_only;
  std::uint8_t dead_planes[kMaxPlanes];
};

// A failing block takes no more pages, and is retired once GC has emptied it.
enum class BlockState : std::uint8_t { kGood, kFailing, kRetired, kFactoryBad };

struct Block {
  std::uint64_t opened;  // the sequence when it was taken for writing; 0 while free
  std::uint32_t erase_count;
  std::uint16_t claimed;  // pages whose program may have begun
  std::uint16_t written;  // pages whose program has ended. Cleared before an erase begins
  BlockState state;
  std::uint8_t has_copies;  // copyback has written to it
  std::uint16_t scrubbed;   // pages that have been checked since
  // The rest is kept only on chip, and is rebuilt by recovery.
  std::uint16_t valid;
  std::uint16_t next_free;
};

// Where a section's checkpoint page is.
struct CheckpointPlace {
  std::uint32_t page_plus_one;
  std::uint32_t holder_stamp;  // of `opened` in that page's block, which tells of an erase
};

// Describes one page of the write buffer.
struct BufferSlot {
  std::uint64_t sequence;  // 0 while free. The record is stored only once the page is whole
  LogicalPage page;
  std::uint32_t crc;
  std::uint32_t trimmed;  // holds no data, and stands for a trim that parity must still learn of
  std::uint32_t unused;
  std::uint64_t check;
};

// Nothing else knows which page a slot holds, so its record carries a check.
constexpr std::uint64_t check_of(const BufferSlot& slot, std::uint64_t sequence) {
  return (sequence * 2 + slot.trimmed) * 0x9E3779B97F4A7C15 ^
         (std::uint64_t{raw(slot.page)} << 32U | slot.crc);
}

// What a page's spare says. A checkpoint page is these for one section of a block.
struct PageContent {
  std::uint64_t sequence;
  MemberId member;
  std::uint32_t reserved;
};

constexpr std::uint32_t kSectionPages = kPageBytes / sizeof(PageContent);

constexpr std::uint32_t sections_per_block(const Config& config) {
  return (config.pages_per_block + kSectionPages - 1) / kSectionPages;
}

constexpr std::uint32_t sections_per_plane(const Config& config) {
  return config.blocks_per_plane * sections_per_block(config);
}

static_assert(sizeof(DurableHeader) == 632 && sizeof(Block) == 24 && sizeof(BufferSlot) == 32 &&
                  sizeof(PageContent) == 16,
              "fixed by the image format");

// In ordinary card memory.

// Each has a spare record too. A task owns one for each position of its stripe.
constexpr std::uint32_t kScratchPages = 16384;

struct Layout {
  CardAddress zero_page, scratch, spares;
  // Both hold a number plus one, so that zeroed memory is an empty drive.
  CardAddress map;       // for each member, its physical page
  CardAddress owners;    // for each physical page that is valid, its member
  CardAddress contents;  // for each physical page, a PageContent: in recovery and with upkeep
  // Capacitor-backed RAM runs from `header` to `end`.
  CardAddress header, blocks, checkpoints, live_stripes, stamps, slots, buffer, end;
};

// Each table starts on a boundary of this size, which suits any host's pages.
constexpr std::uint64_t kTableAlignment = 65536;

constexpr CardAddress take_table(CardAddress& next, std::uint64_t bytes) {
  const CardAddress start = (next + kTableAlignment - 1) / kTableAlignment * kTableAlignment;
  next = start + bytes;
  return start;
}

inline Layout lay_out(const Config& config, CardAddress next) {
  const Striping striping(config);
  const std::uint64_t blocks = std::uint64_t{striping.planes} * config.blocks_per_plane;
  const std::uint64_t pages = blocks * config.pages_per_block;
  const std::uint64_t buffered = config.buffer_pages;
  Layout at{};
  at.zero_page = take_table(next, kPageBytes);
  at.scratch = take_table(next, std::uint64_t{kScratchPages} * kPageBytes);
  at.spares = take_table(next, kScratchPages * sizeof(Spare));
  at.map = take_table(next, std::uint64_t{striping.stripes} * striping.width * 4);
  at.owners = take_table(next, pages * 4);
  at.contents = take_table(next, pages * sizeof(PageContent) + kPageBytes);
  at.header = take_table(next, sizeof(DurableHeader));
  at.blocks = take_table(next, blocks * sizeof(Block));
  at.checkpoints = take_table(next, blocks * sections_per_block(config) * sizeof(CheckpointPlace));
  at.live_stripes = take_table(next, striping.stripes / 8 + 1);
  at.stamps = take_table(next, std::uint64_t{striping.stripes} * striping.width * 4);
  at.slots = take_table(next, buffered * sizeof(BufferSlot));
  at.buffer = take_table(next, buffered * kPageBytes);
  at.end = take_table(next, 0);
  return at;
}

}  // namespace ftl
}  // namespace omniflash
