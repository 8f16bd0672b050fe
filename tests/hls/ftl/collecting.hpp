// Brings a drive to the moment at which one plane has just begun a collection.
#pragma once

#include <gtest/gtest.h>

#include <random>

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/map.hpp"
#include "tests/support/test_drive.hpp"

namespace omniflash::test {

constexpr Nanos kUs = 1000;

// 16 planes of 16 blocks of 32 pages, with no pages kept in the buffer.
inline std::vector<std::string> little(std::vector<std::string> changes = {}) {
  changes.insert(changes.begin(), {"blocks_per_plane=16", "pages_per_block=32", "export_share=0.4",
                                   "flush_share=0"});
  return changes;
}

struct Collecting {
  ftl::PlaneId plane;
  std::uint32_t page;  // a logical page on that plane
};

inline ftl::PlaneId plane_of(const ftl::Ftl& ftl, std::uint32_t page) {
  const ftl::StripePlace place = ftl.striping.place(ftl.striping.stripe_of(ftl::LogicalPage{page}));
  return ftl.striping.plane_of(place, page % ftl.striping.data);
}

template <typename Wanted>
std::uint32_t find_page(const ftl::Ftl& ftl, Wanted wanted) {
  for (std::uint32_t page = 0; page < ftl.config.capacity_pages; ++page) {
    if (wanted(page, plane_of(ftl, page))) return page;
  }
  throw std::logic_error("no such page");
}

inline bool only_collects(const ftl::Ftl& ftl, ftl::PlaneId id) {
  for (std::uint32_t other = 0; other < ftl.striping.planes; ++other) {
    if (other != raw(id) && is_in_long_operation(ftl.planes[other])) return false;
  }
  return ftl.occupied_slots == 0 && ftl.plane(id).gc.phase == ftl::GcPhase::kCopy &&
         block_at(ftl, id, ftl.plane(id).gc.victim).valid >= 8;
}

// Overwrites one page at a time until one plane is collecting, with at least eight pages still to
// copy, and nothing else is going on.
inline Collecting start_collecting(TestDrive& drive) {
  drive.write_all();
  drive.settle();
  const ftl::Ftl& ftl = drive.ftl();
  std::mt19937_64 random(1);
  for (int tries = 0; tries < 100000; ++tries) {
    drive.write(random() % drive.capacity());
    ftl::PlaneId found{};
    const auto one_plane_collects = [&] {
      for (std::uint32_t plane = 0; plane < ftl.striping.planes; ++plane) {
        found = ftl::PlaneId{plane};
        if (is_collecting(ftl.planes[plane])) return only_collects(ftl, found);
      }
      return false;
    };
    if (!drive.idle_until(one_plane_collects)) continue;
    return {found, find_page(ftl, [&](auto, auto plane) { return plane == found; })};
  }
  throw std::logic_error("GC never ran");
}

}  // namespace omniflash::test
