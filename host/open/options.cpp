#include "host/open/options.hpp"

#include "sim/profile/profile.hpp"

namespace omniflash {

DriveProfile::DriveProfile(const std::string& name_or_file,
                           const std::vector<std::string>& overrides)
    : DriveProfile(sim::load_profile(name_or_file, overrides)) {}

DriveProfile::DriveProfile(const sim::Profile& fields)
    : fields_(std::make_shared<const sim::Profile>(fields)) {}

std::string DriveProfile::to_toml() const { return sim::to_toml(*fields_); }

}  // namespace omniflash
