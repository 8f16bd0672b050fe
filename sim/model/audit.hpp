// Checks a drive's map and parity against what its NAND holds. It reads the NAND directly and does
// its own arithmetic, so it relies on nothing that the FTL's read path does.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "hls/ftl/state.hpp"
#include "sim/model/card.hpp"

namespace omniflash::sim {

struct Audit {
  std::uint64_t stripes = 0;
  std::uint64_t pages = 0;  // data and parity on flash, and data in the buffer
  // Entries of the map, its reverse and the blocks' records that contradict each other.
  std::uint64_t map_errors = 0;
  // Pages on flash that are missing, unreadable or wrong, and parity that does not match its data.
  std::uint64_t damaged_pages = 0;
  std::vector<ftl::StripeId> damaged_stripes;
  // Logical pages whose data neither the buffer, nor flash, nor parity can give. Sorted.
  std::vector<std::uint32_t> lost_pages;

  bool clean() const { return map_errors == 0 && damaged_pages == 0 && lost_pages.empty(); }
};

// The FTL must be serving, and may be between any two steps whose writes have landed. `progress`
// gets the share done.
Audit audit_drive(Card& card, const ftl::Ftl& ftl,
                  const std::function<void(double)>& progress = {});

}  // namespace omniflash::sim
