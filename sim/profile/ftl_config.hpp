// Turns a profile and a policy's name into what the FTL is told.
#pragma once

#include <string>
#include <vector>

#include "hls/ftl/config.hpp"
#include "hls/ftl/policy.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim {

// Throws InputError, naming the field, if no drive can be built to this profile.
void check_profile(const Profile& profile);

// Those of the fixed layout, and of the log layout.
std::vector<std::string> policy_names();
std::vector<std::string> log_policy_names();
// One that runs on any drive of the profile's layout.
std::string plainest_policy(const Profile& profile);
// Throws InputError if there is no such policy.
ftl::Traits policy_traits(const std::string& policy);

// Throws InputError if the policy needs RAIN and the profile has none. With no flash, only the
// capacity, zero, means anything. In the log layout, its planes are dies and its pages are 4 KiB.
ftl::Config ftl_config(const Profile& profile, const std::string& policy);

}  // namespace omniflash::sim
