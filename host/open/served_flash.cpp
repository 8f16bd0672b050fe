#include "host/open/served_flash.hpp"

#include <algorithm>
#include <filesystem>

#include "host/open/backend.hpp"
#include "host/open/peak_rates.hpp"
#include "sim/model/health.hpp"

namespace omniflash {

DriveProfile scratch_profile(const ServeOptions& options) {
  DriveProfile profile(options.scratch, options.overrides);
  if (profile.fields().has_flash()) return profile;
  throw InputError("profile " + profile.fields().name + " has no flash to serve");
}

PacerOptions peak_rates_of(const ServeOptions& options) {
  if (!options.scratch.empty()) return peak_rates(scratch_profile(options).fields());
  const std::vector<std::string>& drives = options.drives;
  const auto image = std::ranges::find_if(drives, [](const std::string& name) {
    std::error_code unknown;
    return std::filesystem::exists(name, unknown);
  });
  return peak_rates(
      image == drives.end() ? sim::load_profile("fast") : sim::Image(*image).profile(),
      drives.size());
}

nvme::Wear wear_of(Backend& backend) {
  const sim::Health health = sim::read_health(backend.card());
  const std::uint32_t grown = health.bad_blocks - health.factory_bad_blocks;
  return nvme::Wear{
      .read_only = health.read_only != ftl::ReadOnly::kNo,
      .degraded = !health.dead_planes.empty(),
      .spare_percent = grown == 0 ? 100 : 100 * health.spare_blocks / (health.spare_blocks + grown),
      .used_percent = health.rated_erases == 0
                          ? 0
                          : static_cast<unsigned>(100 * health.mean_erases / health.rated_erases),
      .written_pages = health.lifetime.written_pages,
      .media_errors = health.lifetime.unrecovered_reads};
}

}  // namespace omniflash
