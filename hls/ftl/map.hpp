// The page map, its reverse, and the record of which stripes hold data. Tables store a number plus
// one, so that zeroed memory is an empty drive, and zero less one is the absent value.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

inline PhysicalPage look_up(const Ftl& ftl, MemberId member) {
  return PhysicalPage(ftl.tables.map[raw(member)] - 1);
}

inline void set_map(Ftl& ftl, MemberId member, PhysicalPage page) {
  ftl.tables.map[raw(member)] = raw(page) + 1;
}

// Counts pages through the whole drive.
inline std::uint64_t drive_page(const Ftl& ftl, PlaneId plane, PhysicalPage page) {
  return std::uint64_t{raw(plane)} * ftl.pages_per_plane + raw(page);
}

inline MemberId owner_of(const Ftl& ftl, PlaneId plane, PhysicalPage page) {
  return MemberId(ftl.tables.owners[drive_page(ftl, plane, page)] - 1);
}

inline void set_owner(Ftl& ftl, PlaneId plane, PhysicalPage page, MemberId member) {
  ftl.tables.owners[drive_page(ftl, plane, page)] = raw(member) + 1;
}

inline Members mapped_members(const Ftl& ftl, StripeId stripe) {
  Members mapped = 0;
  for (std::uint32_t position = 0; position < ftl.striping.width; ++position) {
    if (look_up(ftl, ftl.striping.member(stripe, position)) != kUnmapped) mapped |= bit(position);
  }
  return mapped;
}

// Recovery ignores whatever flash holds for a stripe whose bit is clear. That makes a trim durable
// in one store, with no log to truncate.
inline bool is_live(const Ftl& ftl, StripeId stripe) {
  return (ftl.tables.live_stripes[raw(stripe) / 8] & bit(raw(stripe) % 8)) != 0;
}

inline void set_live(Ftl& ftl, StripeId stripe, bool live) {
  if (live != is_live(ftl, stripe))
    ftl.tables.live_stripes[raw(stripe) / 8] ^= bit(raw(stripe) % 8);
}

inline std::uint32_t& version_of(Ftl& ftl, StripeId stripe) {
  return ftl.versions[raw(stripe) % kVersionCounters];
}

}  // namespace ftl
}  // namespace omniflash
