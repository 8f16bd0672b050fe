// Opening an image: from its records to the drive's RAM. Nothing here writes to the file.
#pragma once

#include "sim/model/image/state.hpp"

namespace omniflash::sim::image {

// Fills a new `state`, and `buffer`, which holds zeros. A lost page of the tables is left as zeros,
// and a lost page of the buffer as bytes that the controller's own check of it will refuse.
Damage load(const File& file, State& state, std::span<std::byte> buffer);

// The same for version 1, whose file held the RAM as it is in card memory.
void load_version_1(const File& file, State& state, std::span<std::byte> buffer);

}  // namespace omniflash::sim::image
