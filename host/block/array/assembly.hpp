// Works out what array some drives are, in whatever order they come. Nothing here writes to one.
#pragma once

#include <optional>
#include <vector>

#include "host/block/array/disk.hpp"
#include "host/block/array/format.hpp"

namespace omniflash::array {

struct Assembly {
  Superblock superblock;      // the newest; of generation 0 if the array is still to be made
  std::vector<Disk> members;  // by position, with no `blocks` for one that was not given
  DriveSet behind = 0;        // those whose superblock is a step behind
  std::optional<Disk> spare;  // a free drive, for the place of the missing member

  bool is_new() const { return superblock.generation == 0; }
};

// Throws InputError, naming every drive that is stale, foreign, a duplicate or holds other data,
// or the members that are missing. Free drives become a new array only if `may_create`.
Assembly assemble(std::vector<Disk> drives, const Options& options, bool may_create = true);

// A new array on drives of this many pages. It has no stripes if they are too small.
Superblock shape_for(unsigned drives, std::uint64_t pages, const Options& options);

// Throws InputError unless `drive` may be wiped to become a member of `array`.
void require_spare(const Disk& drive, const Superblock& array, const Progress& progress);

// Whether the drive's first page claims to be a superblock.
bool has_superblock(block::BlockDevice& blocks);

// The array's identity, as 32 hexadecimal digits.
std::string id_of(const Superblock& array);

}  // namespace omniflash::array
