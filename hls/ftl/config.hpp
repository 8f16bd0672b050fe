// What the FTL is told when it starts, and the static part of its mapping.
#pragma once

#include "driver/abi/ports.hpp"
#include "hls/common/divide.hpp"
#include "hls/ftl/types.hpp"

namespace omniflash {
namespace ftl {

constexpr std::uint32_t kMaxChannels = 64;
constexpr std::uint32_t kMaxPlanesPerChannel = 32;
constexpr std::uint32_t kMaxPlanes = 512;
constexpr std::uint32_t kMaxBlocks = 65536;
constexpr std::uint32_t kMaxPagesPerBlock = 4096;
// The host may not open a plane's last free block, so that a collection can always finish.
constexpr std::uint32_t kReserveBlocks = 1;

struct Config {
  std::uint32_t channels;
  std::uint32_t planes_per_channel;
  std::uint32_t blocks_per_plane;
  std::uint32_t pages_per_block;
  std::uint32_t stripe_width;  // 0 for no RAIN
  std::uint32_t capacity_pages;
  std::uint32_t buffer_pages;
  std::uint32_t flush_above_pages;
  std::uint32_t gc_below_blocks;     // a plane with fewer free blocks wants a collection
  std::uint32_t force_below_blocks;  // and with fewer than this it waits for nothing
  std::uint32_t wear_spread;         // erase counts in a plane may differ by this; 0 for any
  std::uint32_t ecc_bits;            // the most bit errors in a page that can be corrected
  std::uint32_t rated_erases;        // a block is retired after this many; 0 if none wears
  std::uint32_t registers;
  std::uint32_t policy;
  bool suspend;
  bool check_spares;  // clear only in timing runs, whose stand-in pages have none
  bool upkeep;        // writes checkpoints and scrubs, as a drive that is opened again must
  FlashTiming timing;
  // The controller's own speed, for what it predicts.
  std::uint32_t clock_ps;
  std::uint32_t memory_latency_clocks;
};

// Where one stripe lies.
struct StripePlace {
  StripeId stripe;
  std::uint32_t group;
  std::uint32_t first_plane;
  std::uint32_t rotation;
};

// How far stripes lie from where they would on a new drive.
struct Shift {
  std::uint32_t groups = 0;
  std::uint32_t planes = 0;  // within the group
};

// A stripe is `data` consecutive logical pages and their parity. It belongs to one group of planes,
// each on another channel, and only the page within a plane is chosen at run time. Planes are
// numbered across the channels first, so a group is a run of numbers. Without RAIN every page is a
// stripe, and every plane a group.
struct Striping {
  Striping() = default;
  explicit Striping(const Config& config)
      : has_parity(config.stripe_width != 0),
        width(has_parity ? config.stripe_width : 1),
        data(has_parity ? width - 1 : 1),
        planes(config.channels * config.planes_per_channel),
        by_width(width),
        by_data(data),
        groups(by_width.split(planes).quotient),
        by_groups(groups),
        stripes(by_data.split(config.capacity_pages + data - 1).quotient),
        rows(by_groups.split(stripes + groups - 1).quotient) {}

  StripeId stripe_of(LogicalPage page) const { return StripeId(by_data.split(raw(page)).quotient); }
  constexpr LogicalPage page_of(StripeId stripe, std::uint32_t position) const {
    return LogicalPage(raw(stripe) * data + position);
  }
  constexpr MemberId member(StripeId stripe, std::uint32_t position) const {
    return MemberId(raw(stripe) * width + position);
  }
  constexpr Members data_members() const { return first_members(data); }
  constexpr Members parity_member() const { return has_parity ? bit(data) : 0; }

  // The rotation steps back by one for each stripe, as in left-symmetric RAID-5, so consecutive
  // pages fall on consecutive channels. It also steps with the row, so parity visits every plane.
  StripePlace place(StripeId stripe) const {
    const Division row = by_groups.split(raw(stripe));
    const Shift shift = raw(stripe) < moved ? Shift(next_shift) : Shift(last_shift);
    const std::uint32_t group = wrapped(row.remainder + shift.groups, groups);
    const std::uint32_t back = by_width.split(row.remainder + row.quotient).remainder;
    const std::uint32_t rotation = wrapped(wrapped(width - back, width) + shift.planes, width);
    return {stripe, group, group * width, rotation};
  }
  constexpr PlaneId plane_of(const StripePlace& where, std::uint32_t position) const {
    return PlaneId(where.first_plane + wrapped(position + where.rotation, width));
  }

  // Wear is levelled between planes in laps, each of which moves every stripe, in order. In as many
  // laps as there are planes, a page visits them all.
  void set_lap(std::uint32_t number, std::uint32_t moved_stripes) {
    lap = number;
    moved = moved_stripes;
    last_shift = shift_after(lap);
    next_shift = shift_after(lap + 1);
  }
  Shift shift_after(std::uint32_t laps) const {
    const Division round = by_groups.split(laps);
    return {round.remainder, by_width.split(round.quotient + round.remainder).remainder};
  }
  static constexpr std::uint32_t wrapped(std::uint32_t value, std::uint32_t end) {
    return value >= end ? value - end : value;
  }

  bool has_parity = false;
  std::uint32_t width = 1;
  std::uint32_t data = 1;
  std::uint32_t planes = 1;
  Divisor by_width;
  Divisor by_data;
  std::uint32_t groups = 1;
  Divisor by_groups;
  std::uint32_t stripes = 0;
  std::uint32_t rows = 0;   // stripes in a group, and so pages that a plane holds on a full drive
  std::uint32_t lap = 0;    // how many have ended, modulo the planes
  std::uint32_t moved = 0;  // stripes, by the lap that is under way
  Shift last_shift;
  Shift next_shift;
};

constexpr std::uint32_t block_count(const Config& config) {
  return config.channels * config.planes_per_channel * config.blocks_per_plane;
}

// Pages that a plane can still take when the drive is full and its free space is at the level that
// forces GC. Two more blocks are open. A flush holds an old and a new copy of a page until it ends,
// so this bounds the flushes of a group, and it must be positive.
inline std::int64_t spare_pages_per_plane(const Config& config) {
  return (std::int64_t{config.blocks_per_plane} - config.force_below_blocks - 2) *
             config.pages_per_block -
         Striping(config).rows;
}

}  // namespace ftl
}  // namespace omniflash
