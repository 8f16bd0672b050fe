// Lays out a new drive for a real card, in terms that need nothing of hls/ to carry out.
#pragma once

#include <map>
#include <string>

#include "driver/card_options.hpp"
#include "driver/flash_plan.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim {

// How many records the profile needs in the FTL's large RAMs, by the names in ftl::Sizes.
std::map<std::string, std::uint32_t> on_chip_records(const Profile& profile);

// The writes that make the RTL's emulator the profile's NAND. Throws as emulator_writes does.
std::vector<RegisterWrite> emulator_for(const Profile& profile, CardAddress pages,
                                        CardAddress spares);

// Throws InputError if no card can hold the profile.
FlashPlan plan_flash(const Profile& profile, const CardOptions& options);

}  // namespace omniflash::sim
