// Profiles and policies by name, for the rooms that may not reach into the simulator.
#pragma once

#include "host/open/options.hpp"
#include "sim/model/flash_plan.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash::profiles {

using sim::load_profile;
using sim::log_policy_names;
using sim::on_chip_records;
using sim::parse_profile;
using sim::parse_size;
using sim::policy_names;
using sim::Profile;
using sim::shipped_profiles;
using sim::to_toml;

// As the policy for an image: one that suits it, whatever its layout and its parity.
constexpr const char* kSuitablePolicy = "(suitable)";

// It is the same under every policy.
inline std::uint32_t capacity_pages(const Profile& profile) {
  return sim::ftl_config(profile, sim::plainest_policy(profile)).capacity_pages;
}

}  // namespace omniflash::profiles
