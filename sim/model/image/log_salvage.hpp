// The part of salvage.hpp that is the log layout's.
#pragma once

#include <string>
#include <vector>

#include "sim/model/image/losses.hpp"

namespace omniflash::sim::image {

// Mends all but the header, and adds to `doubts`. Returns the highest sequence that it has met.
std::uint64_t salvage_log(Card& card, Image& image, const Losses& losses,
                          std::vector<std::string>& doubts);

}  // namespace omniflash::sim::image
