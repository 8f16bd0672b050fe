#include "host/replay/tenants.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "driver/base/error.hpp"
#include "host/replay/drive_under_test.hpp"
#include "sim/model/log/tenants.hpp"
#include "sim/profile/ftl_config.hpp"
#include "sim/profile/log_config.hpp"

namespace omniflash {
namespace {

bool is_lone_log_drive(const ReplayOptions& options) {
  return options.drives == 1 && options.profile.fields().is_log();
}

Isolation isolation_of(const ReplayOptions& options) {
  if (options.tenants == 0) throw InputError("a replay needs at least one tenant");
  if (options.isolation.empty()) {
    return options.tenants > 1 && is_lone_log_drive(options) ? Isolation::kShared
                                                             : Isolation::kNone;
  }
  const Isolation isolation = isolation_named(options.isolation);
  if (isolation != Isolation::kNone && options.drives != 1) {
    throw InputError("--isolation is for one drive; an array cannot keep tenants apart");
  }
  return isolation;
}

sim::Division divide(const ReplayOptions& options, Isolation isolation, unsigned tenants) {
  try {
    return sim::divide_equally(replayed_profile(options), options.policy, isolation, tenants);
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "each filename is a tenant, and {}. With --isolation none they only split the addresses",
        error.what()));
  }
}

std::uint32_t handles_of(const ReplayOptions& options) {
  const sim::Profile profile = replayed_profile(options);
  const ftl::Config config = sim::ftl_config(profile, options.policy);
  const ftl::log::Geometry geometry(config, sim::log_settings(profile).shape);
  return ftl::log::placement_handles(most_groups(whole_drive(config, geometry), geometry));
}

}  // namespace

Tenancy tenancy_of(const ReplayOptions& options) {
  const Isolation isolation = isolation_of(options);
  if (isolation == Isolation::kNone) return {};
  return divide(options, isolation, options.tenants).tenancy;
}

std::vector<ReplayNamespace> replay_namespaces(const ReplayOptions& options) {
  const Isolation isolation = isolation_of(options);
  const std::uint64_t pages = replay_capacity_bytes(options) / kPageBytes / options.tenants;
  sim::Division division;
  if (isolation != Isolation::kNone) {
    division = divide(options, isolation, options.tenants);
  } else {
    for (unsigned i = 0; i < options.tenants; ++i) division.ranges.push_back({i * pages, pages});
    division.handles.assign(options.tenants, is_lone_log_drive(options) ? handles_of(options) : 0);
  }
  std::vector<ReplayNamespace> all(options.tenants);
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = {division.ranges[i].first_page * kPageBytes, division.ranges[i].pages * kPageBytes,
              division.handles[i], std::string(name_of(isolation))};
  }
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
