// What a server needs to know of the flash behind its drives.
#pragma once

#include "driver/pacer.hpp"
#include "host/nvme/target/settings.hpp"
#include "host/open/members.hpp"

namespace omniflash {

class Backend;

// Throws InputError if it is not the profile of a drive.
DriveProfile scratch_profile(const ServeOptions& options);
// Of all the drives together, by the first image's profile. They must not be open yet. Of remote
// drives no profile is known, and `fast` stands in.
PacerOptions peak_rates_of(const ServeOptions& options);
// `backend` is a simulator.
nvme::Wear wear_of(Backend& backend);

}  // namespace omniflash
