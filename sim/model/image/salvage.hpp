// Rebuilding the controller's records from its flash, once every copy of some has been lost.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/model/card.hpp"
#include "sim/model/image/state.hpp"

namespace omniflash::sim::image {

// The doubt that a lost record of tenants leaves, unless something else can say who they were.
constexpr std::string_view kForgottenTenants =
    "the drive has forgotten its tenants; if it had any, copy their namespaces to a new image";

// Names the first thing that is lost, such as "its stamps".
std::string describe(const Damage& damage, const Card& card);

// Mends the card's RAM, which has just been loaded, and the image's fills. Returns a sentence for
// each way in which the drive may now differ from what was written to it.
std::vector<std::string> salvage(Card& card, Image& image);

}  // namespace omniflash::sim::image
