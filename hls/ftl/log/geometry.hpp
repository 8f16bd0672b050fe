// Where things lie in the log layout.
//
// A die set is as many dies as a stripe is wide. A superblock is one block of each plane of a set,
// and each of its rows is a stripe: one program unit from each member die, of which one is parity.
// Dies are numbered across the channels first. A set is a run of those numbers or, once a tenant
// has channels of its own, a run of the dies taken along one channel after another.
#pragma once

#include "driver/abi/dies.hpp"
#include "driver/abi/placement.hpp"
#include "driver/abi/tenancy.hpp"
#include "hls/ftl/config.hpp"

namespace omniflash {
namespace ftl {
namespace log {

constexpr std::uint32_t kMaxDies = 128;
constexpr std::uint32_t kMaxSets = kMaxDies / 2;
static_assert(kMaxSets == kMaxDieSets, "the report has a place for each");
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
  Geometry(const Config& config, const DieShape& shape, bool follows_channels = false)
      : along(follows_channels),
        channels(config.channels),
        depth(config.planes_per_channel),
        dies(channels * depth),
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
        by_superblock(superblock_units),
        by_channels(channels),
        by_depth(depth) {}

  std::uint32_t die_at(std::uint32_t set, std::uint32_t member) const {
    if (!along) return set * width + member;
    const Division channel = by_depth.split(set * width + member);
    return channel.remainder * channels + channel.quotient;
  }
  // The quotient is the die's set, and the remainder its member.
  Division seat_of(std::uint32_t die) const {
    if (!along) return by_width.split(die);
    const Division on_channel = by_channels.split(die);
    return by_width.split(on_channel.remainder * depth + on_channel.quotient);
  }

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
            die_at(block.remainder, member.quotient),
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

  bool along = false;
  std::uint32_t channels = 0;
  std::uint32_t depth = 0;  // the dies of a channel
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
  Divisor by_channels;
  Divisor by_depth;
};

// A bit for each die set.
using Sets = std::uint64_t;

constexpr Sets set_bit(std::uint32_t set) { return Sets{1} << set; }
constexpr Sets first_sets(std::uint32_t count) {
  return count >= 64 ? ~Sets{0} : set_bit(count) - 1;
}
constexpr bool has_set(Sets sets, std::uint32_t set) { return (sets >> set & 1U) != 0; }
constexpr std::uint32_t count_sets(Sets sets) {
  return static_cast<std::uint32_t>(__builtin_popcountll(sets));
}

// What one tenant has of the drive.
struct Share {
  std::uint32_t pages;  // the most that it may hold
  std::uint32_t superblocks;
  std::uint32_t lent;  // of those, how many it may have to do without
  std::uint32_t sets;
  std::uint32_t slots;
  std::uint32_t gc_below;  // in superblocks, as Config's two thresholds
  std::uint32_t force_below;
};

constexpr Share whole_drive(const Config& config, const Geometry& geometry) {
  return {config.capacity_pages,  geometry.superblocks,     0, geometry.sets, config.buffer_pages,
          config.gc_below_blocks, config.force_below_blocks};
}

// The superblocks' worth of room that GC keeps: its threshold, and half of each open one.
constexpr std::uint32_t level_for(const Share& share, std::uint32_t groups_in_use) {
  return share.gc_below + (groups_in_use * share.sets + 1) / 2;
}

// Each group pins up to a stripe of the buffer, and has an open superblock in each set, whose stale
// pages GC cannot reach.
constexpr std::uint32_t slots_needed(const Geometry& geometry, std::uint32_t groups) {
  return (groups + 2) * geometry.stripe_data;
}

inline std::uint32_t superblocks_needed(const Share& share, const Geometry& geometry,
                                        std::uint32_t groups) {
  const auto filled = static_cast<std::uint32_t>(divide(share.pages, geometry.superblock_data)) + 1;
  return filled + level_for(share, groups) + groups * share.sets + share.lent + 1;
}

// How many groups a full share has room for.
inline std::uint32_t most_groups(const Share& share, const Geometry& geometry) {
  std::uint32_t most = 0;
  for (const auto turn : upto<kMaxGroups>()) {
    if (slots_needed(geometry, turn + 1) <= share.slots &&
        superblocks_needed(share, geometry, turn + 1) <= share.superblocks) {
      most = turn + 1;
    }
  }
  return most;
}

// With the default one. All of them may be in use at once, beside the shortest chain.
constexpr std::uint32_t placement_handles(std::uint32_t groups) {
  return groups - kFewestGroups < kMaxPlacementHandles ? groups - kFewestGroups + 1
                                                       : kMaxPlacementHandles;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
