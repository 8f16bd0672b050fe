#include "sim/profile/log_config.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "hls/ftl/log/durable.hpp"
#include "hls/ftl/log/hooks.hpp"
#include "sim/profile/checker.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash::sim {
namespace {

namespace log = ftl::log;

using log::kFewestGroups;
// An image counts a block's programmed units in 16 bits.
constexpr std::uint32_t kMostUnitsPerBlock = 65534;

}  // namespace

void check_log_geometry(const Profile& profile) {
  const FieldChecker check{profile};
  const std::uint32_t planes = profile.planes_per_die;
  check.range("channels", profile.channels, 1, ftl::kMaxChannels);
  check.require(std::has_single_bit(planes) && planes <= 4, "planes_per_die", "must be 1, 2 or 4");
  check.require(std::has_single_bit(profile.page_bytes) && profile.page_bytes >= kPageBytes &&
                    profile.page_bytes <= std::uint64_t{4} * kPageBytes,
                "page_bytes", "must be 4KiB, 8KiB or 16KiB");
  check.range("pages_per_program", profile.pages_per_program, 1, 4);
  check.range("planes_per_channel", profile.planes_per_channel, planes,
              planes * std::min(ftl::kMaxPlanesPerChannel, log::kMaxDies / profile.channels));
  check.require(profile.planes_per_channel % planes == 0, "planes_per_channel",
                fmt::format("must be a multiple of planes_per_die ({})", planes));
  const std::uint32_t most_pages = kMostUnitsPerBlock / log_settings(profile).shape.sense_units();
  check.range("pages_per_block", profile.pages_per_block, 1, most_pages);
  check.require(
      profile.pages_per_block % profile.pages_per_program == 0, "pages_per_block",
      fmt::format("must be a multiple of pages_per_program ({})", profile.pages_per_program));
  const std::uint32_t dies = profile.channels * profile.planes_per_channel / planes;
  const std::uint32_t width = profile.stripe_width;
  check.require(width >= 2 && width <= kMaxStripeWidth && dies % width == 0, "stripe_width",
                fmt::format("is {}, and must be from 2 to {} and divide the dies ({})", width,
                            kMaxStripeWidth, dies));
  const std::uint32_t most_blocks = log::kMaxSuperblocks / (dies / width);
  check.range("blocks_per_plane", profile.blocks_per_plane, 1, most_blocks);
  check.require(profile.raw_pages() <= log::kMaxUnits, "blocks_per_plane", "makes 4 TiB or more");
}

void check_log_space(const Profile& profile, const ftl::Config& common) {
  const FieldChecker check{profile};
  check.require(profile.slow_read_us == 0, "slow_read_us", R"(needs layout = "fixed")");
  check.require(profile.slow_program_us == 0, "slow_program_us", R"(needs layout = "fixed")");
  check.range("partial_read_us", profile.partial_read_us, 0, kMaxOperationUs);
  check.range("resume_us", profile.resume_us, 0, kMaxOperationUs);
  check.range("program_suspend_every_us", profile.program_suspend_every_us, 0, kMaxOperationUs);
  check.range("erase_suspend_every_us", profile.erase_suspend_every_us, 0, kMaxOperationUs);
  check.range("program_suspends", profile.program_suspends, 0, 1024);
  check.range("erase_suspends", profile.erase_suspends, 0, 1024);
  check.range("firmware_us", profile.firmware_us, 0, kMaxOperationUs);

  const ftl::Config config = log_config(profile, common, plainest_policy(profile));
  const log::Geometry geometry(config, log_settings(profile).shape);
  const std::uint32_t least_pages = log::slots_needed(geometry, kFewestGroups);
  check.require(config.buffer_pages >= least_pages && config.buffer_pages <= log::kMaxBufferSlots,
                "buffer_bytes",
                fmt::format("is {}, and must be from {}KiB, the data of {} stripes, to 256MiB",
                            profile.buffer_bytes, least_pages * 4, kFewestGroups + 2));
  check.require(config.capacity_pages != 0, "export_share",
                "leaves the drive without a single page");
  const log::Share whole = log::whole_drive(config, geometry);
  const std::int64_t for_data = std::int64_t{geometry.superblocks} - 1 -
                                log::level_for(whole, kFewestGroups) -
                                std::int64_t{kFewestGroups} * geometry.sets;
  check.require(for_data > 0, "blocks_per_plane",
                fmt::format("is {}, which with a gc_start_share of {} leaves no room for data",
                            profile.blocks_per_plane, profile.gc_start_share));
  const double most = static_cast<double>(for_data * geometry.superblock_data - 1) /
                      static_cast<double>(profile.raw_pages());
  check.require(log::most_groups(whole, geometry) >= kFewestGroups, "export_share",
                fmt::format("is {}, but parity, gc_start_share and the open superblocks leave {}",
                            profile.export_share, std::floor(most * 1e4) / 1e4));
}

std::vector<std::string> log_policy_names() {
  std::vector<std::string> names(log::kLogPolicies);
  for (std::uint32_t number = 0; number < names.size(); ++number) {
    names[number] = log::log_traits(number).name.text;
  }
  return names;
}

bool is_log_policy(const std::string& policy) {
  return std::ranges::count(log_policy_names(), policy) != 0;
}

// GC's thresholds count the whole drive's superblocks.
ftl::Config log_config(const Profile& profile, ftl::Config common, const std::string& policy) {
  const std::vector<std::string> names = log_policy_names();
  common.policy = std::ranges::find(names, policy) - names.begin();
  if (common.policy == names.size()) {
    throw InputError(fmt::format("profile {} has the log layout, which has no policy '{}'; use {}",
                                 profile.name, policy, fmt::join(names, ", ")));
  }
  common.planes_per_channel /= profile.planes_per_die;
  common.pages_per_block *= log_settings(profile).shape.sense_units();
  common.flush_above_pages = 0;
  const std::uint32_t superblocks = ftl::block_count(common) / profile.stripe_width;
  common.force_below_blocks =
      std::max(share_of(profile.gc_force_share, superblocks), log::kReserveSuperblocks + 1);
  common.gc_below_blocks =
      std::max(share_of(profile.gc_start_share, superblocks), common.force_below_blocks + 1);
  return common;
}

ftl::log::Settings log_settings(const Profile& profile) {
  const double partial_us =
      profile.partial_read_us == 0 ? profile.read_us : profile.partial_read_us;
  return {{profile.planes_per_die, static_cast<std::uint32_t>(profile.page_bytes / kPageBytes),
           profile.pages_per_program},
          {to_ns(std::min(partial_us, profile.read_us)),
           to_ns(profile.resume_us),
           {to_ns(profile.program_suspend_every_us), profile.program_suspends},
           {to_ns(profile.erase_suspend_every_us), profile.erase_suspends}},
          to_ns(profile.firmware_us)};
}

}  // namespace omniflash::sim
