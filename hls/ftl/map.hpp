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

inline PageContent& content_of(const Ftl& ftl, PlaneId plane, PhysicalPage page) {
  return ftl.tables.contents[drive_page(ftl, plane, page)];
}

inline MemberId owner_of(const Ftl& ftl, PlaneId plane, PhysicalPage page) {
  return MemberId(ftl.tables.owners[drive_page(ftl, plane, page)] - 1);
}

inline void set_owner(Ftl& ftl, PlaneId plane, PhysicalPage page, MemberId member) {
  ftl.tables.owners[drive_page(ftl, plane, page)] = raw(member) + 1;
}

// A member whose page recovery could not find still counts, and reading it fails like reading any
// other bad page.
inline bool is_mapped(const Ftl& ftl, MemberId member) {
  return look_up(ftl, member) != kUnmapped ||
         (ftl.config.check_spares && ftl.tables.stamps[raw(member)] != 0);
}

inline Members mapped_members(const Ftl& ftl, StripeId stripe) {
  Members mapped = 0;
  for (std::uint32_t position = 0; position < ftl.striping.width; ++position) {
    if (is_mapped(ftl, ftl.striping.member(stripe, position))) mapped |= bit(position);
  }
  return mapped;
}

// Whether parity makes up for the bad members. Only damaged RAM leaves a stripe without its parity.
inline bool can_rebuild(const Ftl& ftl, StripeId stripe, Members bad) {
  return ftl.striping.has_parity && count_of(bad) == 1 &&
         is_mapped(ftl, ftl.striping.member(stripe, ftl.striping.data));
}

// Whether any member is mapped, which spares a long trim from reading the larger tables.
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
