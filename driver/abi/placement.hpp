// What a drive says of its placement handles. A plain value, like the records of command.hpp.
#pragma once

#include "driver/abi/command.hpp"

namespace omniflash {

constexpr std::uint32_t kMaxPlacementHandles = 8;

// For the tenant of one page. A reclaim unit is a superblock.
struct PlacementStatus {
  std::uint32_t handles;     // that the tenant may name, with the default one
  std::uint32_t unit_pages;  // of data, in a whole reclaim unit
  // For each handle, the pages that still fit in the reclaim unit that it is filling.
  std::uint32_t available_pages[kMaxPlacementHandles];
  // The whole drive's, since it was made. The last two include parity.
  std::uint64_t written_pages;
  std::uint64_t programmed_pages;
  std::uint64_t erased_pages;
};

static_assert(sizeof(PlacementStatus) == 64, "fixed by the ABI");

}  // namespace omniflash
