// The state of an array, for people and their scripts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/block/array/format.hpp"

namespace omniflash::array {

struct Counts {
  std::uint64_t bands_read = 0;        // for clients, for parity and for a rebuild
  std::uint64_t twice_busy_reads = 0;  // bands that met more than one busy drive, and so waited
  std::uint64_t busy_reads = 0;        // bands rebuilt because a drive was collecting garbage
  std::uint64_t degraded_reads = 0;  // bands rebuilt because a drive was absent, or failed to read
  std::uint64_t repaired_reads = 0;  // of those, the ones then written back to the drive
};

struct Status {
  struct Member {
    std::string name;     // empty if none was given
    bool open = false;    // the array holds its drive
    std::string failure;  // why it was dropped
  };

  Superblock superblock;  // with `rebuilt_stripes` as of now
  std::vector<Member> members;
  std::string failure;  // why the array answers no request
  std::string rebuild_failure;
  Counts counts;
  std::uint32_t window_us = 0;  // each drive's turn at GC; zero if they take none

  const char* state() const {
    if (!failure.empty()) return "failed";
    if (superblock.rebuilding != 0 && rebuild_failure.empty() && all_open()) return "rebuilding";
    return superblock.rebuilding == 0 && all_open() ? "healthy" : "degraded";
  }
  const char* state_of(unsigned position) const {
    if (!members[position].failure.empty()) return "failed";
    if (!members[position].open) return "missing";
    return has(superblock.rebuilding, position) ? "rebuilding" : "working";
  }
  bool all_open() const { return std::ranges::all_of(members, &Member::open); }
};

}  // namespace omniflash::array
