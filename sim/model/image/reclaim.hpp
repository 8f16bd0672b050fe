// Gives the host back the space under pages of flash that nothing can read any more.
#pragma once

#include "sim/model/card.hpp"

namespace omniflash::sim::image {

// `running` is the controller, which may be between any two events, or null once it has stopped.
// This syncs the image if it finds anything.
void reclaim(Card& card, Image& image, const ftl::Ftl* running);

}  // namespace omniflash::sim::image
