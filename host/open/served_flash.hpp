// What a server needs to know of the flash behind its drives.
#pragma once

#include <string>
#include <vector>

#include "driver/pacer.hpp"
#include "host/nvme/target/settings.hpp"

namespace omniflash {

class Backend;

// Of all the drives together, by the first image's profile. They must not be open yet. Of remote
// drives no profile is known, and `fast` stands in.
PacerOptions peak_rates_of(const std::vector<std::string>& drives);
// `backend` is not a remote one.
nvme::Wear wear_of(Backend& backend);

}  // namespace omniflash
