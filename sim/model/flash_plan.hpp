// Lays out a new drive for a real card, in terms that need nothing of hls/ to carry out.
#pragma once

#include "driver/card_options.hpp"
#include "driver/xrt/module.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim {

// Throws InputError if no card can hold the profile.
FlashPlan plan_flash(const Profile& profile, const CardOptions& options);

}  // namespace omniflash::sim
