#include "sim/model/identity.hpp"

#include "driver/abi/tenancy.hpp"
#include "sim/profile/log_config.hpp"

namespace omniflash::sim {

Identity identity_of(const Profile& profile, const ftl::Config& config,
                     std::uint64_t shared_bytes) {
  namespace log = ftl::log;
  if (!profile.has_flash()) return {.shared_bytes = shared_bytes};
  if (!profile.is_log()) return {config.capacity_pages, shared_bytes, ftl::Striping(config).data};
  const log::Geometry geometry(config, log_settings(profile).shape);
  const std::uint32_t groups = log::most_groups(log::whole_drive(config, geometry), geometry);
  return {.capacity_pages = config.capacity_pages,
          .shared_bytes = shared_bytes,
          .stripe_pages = 1,
          .placement_handles = log::placement_handles(groups),
          .tenants = kMaxTenants - 1};
}

}  // namespace omniflash::sim
