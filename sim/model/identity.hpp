#pragma once

#include "driver/abi/command.hpp"
#include "hls/ftl/config.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim {

// What dispatch is told of its drive, in a simulator and on a card alike.
Identity identity_of(const Profile& profile, const ftl::Config& config, std::uint64_t shared_bytes);

}  // namespace omniflash::sim
