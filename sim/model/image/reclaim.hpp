// Gives the host back the space under pages of flash that nothing can read any more.
#pragma once

#include "sim/model/card.hpp"

namespace omniflash::sim::image {

// The drive may be between any two events. This syncs the image if it finds anything.
void reclaim(Card& card, Image& image);

}  // namespace omniflash::sim::image
