// Checks a profile of the log layout, and turns it into what its FTL is told.
#pragma once

#include <string>

#include "hls/ftl/log/geometry.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim {

// Each throws InputError, naming the field. `common` is the Config as the fixed layout would have
// it.
void check_log_geometry(const Profile& profile);
void check_log_space(const Profile& profile, const ftl::Config& common);

bool is_log_policy(const std::string& policy);
ftl::Config log_config(const Profile& profile, ftl::Config common, const std::string& policy);
ftl::log::Settings log_settings(const Profile& profile);

}  // namespace omniflash::sim
