// Where things lie in the log layout.
//
// A die set is as many dies as a stripe is wide. A superblock is one block of each plane of a set,
// and each of its rows is a stripe: one program unit from each member die, of which one is parity.
#pragma once

#include "driver/abi/dies.hpp"
#include "driver/abi/placement.hpp"
#include "hls/ftl/config.hpp"

namespace omniflash {
namespace ftl {
namespace log {

constexpr std::uint32_t kMaxDies = 128;
constexpr std::uint32_t kMaxSets = kMaxDies / 2;
constexpr std::uint32_t kMaxSuperblocks = 65536;
constexpr std::uint32_t kMaxSenseUnits = 16;
constexpr std::uint32_t kMaxBufferSlots = 65536;

// The policy's groups come first: host data goes to two of them, and what GC copies to the others.
// Then there is one for each placement handle but the default.
constexpr std::uint32_t kHotGroup = 0;
constexpr std::uint32_t kFirstGroup = 1;
constexpr std::uint32_t kFirstGcGroup = 2;
constexpr std::uint32_t kFewestGroups = kFirstGcGroup + 1;
constexpr std::uint32_t kChainGroups = 8;
constexpr std::uint32_t kMaxGroups = kChainGroups + kMaxPlacementHandles - 1;
constexpr std::uint32_t kGcGroups = (1U << kChainGroups) - (1U << kFirstGcGroup);  // a bit for each

constexpr bool is_gc_group(std::uint32_t group) { return (kGcGroups >> group & 1U) != 0; }
constexpr bool is_handle_group(std::uint32_t group) { return group >= kChainGroups; }
constexpr std::uint32_t group_of_handle(std::uint32_t handle) { return kChainGroups - 1 + handle; }
constexpr std::uint32_t handle_of_group(std::uint32_t group) {
  return is_handle_group(group) ? group - (kChainGroups - 1) : 0;
}

// Host data may not open the last of the free superblocks, so that GC can always go on.
constexpr std::uint32_t kReserveSuperblocks = 2;

// What Config does not say. There, a plane is a die and a page is a 4 KiB unit.
struct Settings {
  DieShape shape;
  DieTiming timing;
  std::uint32_t firmware_ns;  // that each read waits first, to stand for a vendor's firmware
};

// 4 KiB of flash, numbered through the drive by superblock, row, member and column.
enum class Unit : std::uint32_t {};

struct Place {
  std::uint32_t superblock;
  std::uint32_t set;
  std::uint32_t row;
  std::uint32_t member;
  std::uint32_t die;
  NandPage page;
  std::uint32_t in_page;
};

struct Geometry {
  Geometry() = default;
  Geometry(const Config& config, const DieShape& shape)
      : dies(config.channels * config.planes_per_channel),
        width(config.stripe_width),
        sense_units(shape.sense_units()),
        columns(shape.program_units()),
        pages_per_program(shape.pages_per_program),
        by_columns(columns),
        by_sense(sense_units),
        sets(Divisor(width).split(dies).quotient),
        rows(by_columns.split(config.pages_per_block).quotient),
        stripe_units(width * columns),
        stripe_data(stripe_units - columns),
        superblock_units(rows * stripe_units),
        superblock_data(rows * stripe_data),
        superblocks(sets * config.blocks_per_plane),
        by_sets(sets),
        by_width(width),
        by_stripe(stripe_units),
        by_superblock(superblock_units) {}

  std::uint32_t superblock_of(Unit unit) const { return by_superblock.split(raw(unit)).quotient; }
  constexpr Unit first_unit(std::uint32_t superblock, std::uint32_t row) const {
    return Unit(superblock * superblock_units + row * stripe_units);
  }
  // The same on each member.
  ProgramUnit program_unit(std::uint32_t superblock, std::uint32_t row) const {
    return ProgramUnit(by_sets.split(superblock).quotient * rows + row);
  }

  Place locate(Unit unit) const {
    const Division in_drive = by_superblock.split(raw(unit));
    const Division block = by_sets.split(in_drive.quotient);
    const Division row = by_stripe.split(in_drive.remainder);
    const Division member = by_columns.split(row.remainder);
    const Division page = by_sense.split(member.remainder);
    return {in_drive.quotient,
            block.remainder,
            row.quotient,
            member.quotient,
            block.remainder * width + member.quotient,
            NandPage((block.quotient * rows + row.quotient) * pages_per_program + page.quotient),
            page.remainder};
  }

  // Parity moves on by a member with each row, and passes over those that are out of use.
  std::uint32_t parity_member(std::uint32_t superblock, std::uint32_t row, Members members) const {
    const Members later = members & ~first_members(by_width.split(superblock + row).remainder);
    return lowest(later != 0 ? later : members);
  }

  // Of one row. A single member can hold nothing, since it would have no parity.
  constexpr std::uint32_t data_units(Members members) const {
    return count_of(members) < 2 ? 0 : (count_of(members) - 1) * columns;
  }

  std::uint32_t dies = 0;
  std::uint32_t width = 0;
  std::uint32_t sense_units = 0;
  std::uint32_t columns = 0;  // the units of a program unit
  std::uint32_t pages_per_program = 0;
  Divisor by_columns;
  Divisor by_sense;
  std::uint32_t sets = 0;
  std::uint32_t rows = 0;
  std::uint32_t stripe_units = 0;
  std::uint32_t stripe_data = 0;
  std::uint32_t superblock_units = 0;
  std::uint32_t superblock_data = 0;
  std::uint32_t superblocks = 0;
  Divisor by_sets;
  Divisor by_width;
  Divisor by_stripe;
  Divisor by_superblock;
};

// The superblocks' worth of room that GC keeps: its threshold, and half of each open one.
constexpr std::uint32_t level_for(const Config& config, const Geometry& geometry,
                                  std::uint32_t groups_in_use) {
  return config.gc_below_blocks + (groups_in_use * geometry.sets + 1) / 2;
}

// How many groups a full drive has room for. Each pins up to a stripe of the buffer, and has an
// open superblock in each set, whose stale pages GC cannot reach.
inline std::uint32_t most_groups(const Config& config, const Geometry& geometry) {
  const std::uint64_t filled = divide(config.capacity_pages, geometry.superblock_data) + 1;
  std::uint32_t most = 0;
  for (const auto turn : upto<kMaxGroups>()) {
    const std::uint32_t groups = turn + 1;
    const std::uint32_t kept = level_for(config, geometry, groups) + groups * geometry.sets;
    if ((groups + 2) * geometry.stripe_data <= config.buffer_pages &&
        filled + kept < geometry.superblocks) {
      most = groups;
    }
  }
  return most;
}

// With the default one. All of them may be in use at once, beside the shortest chain.
inline std::uint32_t placement_handles(const Config& config, const Geometry& geometry) {
  const std::uint32_t handles = most_groups(config, geometry) - kFewestGroups + 1;
  return handles < kMaxPlacementHandles ? handles : kMaxPlacementHandles;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
