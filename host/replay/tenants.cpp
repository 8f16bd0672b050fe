#include "host/replay/tenants.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "driver/base/error.hpp"
#include "hls/ftl/log/geometry.hpp"
#include "host/replay/drive_under_test.hpp"
#include "sim/profile/ftl_config.hpp"
#include "sim/profile/log_config.hpp"

namespace omniflash {
namespace {

std::uint32_t handles_of(const ReplayOptions& options) {
  const sim::Profile profile = replayed_profile(options);
  if (!profile.is_log() || options.drives != 1) return 0;
  const ftl::Config config = sim::ftl_config(profile, options.policy);
  const ftl::log::Geometry geometry(config, sim::log_settings(profile).shape);
  return ftl::log::placement_handles(most_groups(whole_drive(config, geometry), geometry));
}

}  // namespace

std::vector<ReplayNamespace> replay_namespaces(const ReplayOptions& options) {
  if (options.tenants == 0) throw InputError("a replay needs at least one tenant");
  if (options.isolation != "shared") {
    throw InputError(fmt::format("--isolation {}: this drive has no tenants", options.isolation));
  }
  const std::uint64_t bytes =
      replay_capacity_bytes(options) / options.tenants / kPageBytes * kPageBytes;
  const std::uint32_t handles = handles_of(options);
  std::vector<ReplayNamespace> all(options.tenants);
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = {i * bytes, bytes, handles};
  return all;
}

void check_namespaces(std::span<const ReplayJob> jobs, const ReplayOptions& options) {
  const std::vector<ReplayNamespace> all = replay_namespaces(options);
  for (const ReplayJob& job : jobs) {
    const auto own = std::ranges::find_if(all, [&](const ReplayNamespace& it) {
      return job.first_byte >= it.first_byte &&
             job.first_byte + job.span_bytes <= it.first_byte + it.bytes;
    });
    if (own == all.end()) throw InputError("job " + job.name + ": it must lie in one namespace");
    if (!job.handles.empty() && std::ranges::max(job.handles) >= own->handles) {
      throw InputError(fmt::format("job {}: it names handle {}, and its namespace has {}", job.name,
                                   std::ranges::max(job.handles), own->handles));
    }
  }
}

}  // namespace omniflash
