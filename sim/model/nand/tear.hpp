// What a power cut leaves of a page that was being programmed or erased.
#pragma once

#include <random>

#include "sim/model/nand/page_store.hpp"

namespace omniflash::sim {

// Leaves the page untouched, whole, half done, unreadable or junk. It may change `data`.
void leave_torn(PageStore& store, std::uint64_t page, std::byte* data, Spare spare,
                std::mt19937_64& random);

}  // namespace omniflash::sim
