// How many valid pages each closed block of an aged plane has.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "hls/ftl/config.hpp"

namespace omniflash::sim {

// Oldest block first.
using Occupancy = std::vector<std::uint32_t>;

// How many pages a plane holds under Age::kPaper, open blocks included, if `dense` of them must
// stay out of the victims.
std::uint32_t paper_valid_pages(const ftl::Config& config, std::uint32_t dense);

// As many victims as there is room for, and then full blocks.
Occupancy paper_occupancy(const ftl::Config& config, std::uint32_t valid_pages,
                          std::mt19937_64& random);

Occupancy steady_occupancy(const ftl::Config& config, std::uint32_t valid_pages);

}  // namespace omniflash::sim
