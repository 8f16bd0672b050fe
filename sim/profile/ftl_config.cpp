#include "sim/profile/ftl_config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>

#include "driver/base/error.hpp"
#include "hls/ftl/sizes.hpp"
#include "sim/profile/checker.hpp"
#include "sim/profile/log_config.hpp"

namespace omniflash::sim {
namespace {

// Members are numbered in 32 bits, and slots in the 23 of a job's tag.
constexpr std::uint64_t kMaxRawPages = std::uint64_t{1} << 31U;
constexpr std::uint64_t kMaxBufferBytes = std::uint64_t{ftl::kMaxSlots} * kPageBytes;
constexpr double kOpenBlocks = 2;
constexpr std::uint32_t kFewestFreeBlocks = ftl::kReserveBlocks + 1;

// The most free blocks that GC can keep on a full plane. A higher threshold would have it copy
// nearly full blocks for ever, since free blocks come out of the room for stale pages.
std::uint32_t reachable_free_blocks(const ftl::Config& config) {
  const double data = static_cast<double>(ftl::Striping(config).rows) / config.pages_per_block;
  const double room = config.blocks_per_plane - kOpenBlocks - data;
  // Closed blocks stay an eighth stale or, where that is not to be had, keep half of the room.
  const double roomy = std::max(room - data / 7, room / 2);
  // Under uniform writes, victims then free the sixteenth that makes them worth collecting.
  const double worthwhile = room - data / 30;
  return static_cast<std::uint32_t>(std::max(std::min(roomy, worthwhile), kFewestFreeBlocks + 1.0));
}

// The forced level goes down with the other, so that GC still has room to take turns.
void lower_thresholds(ftl::Config& config) {
  const std::uint32_t reachable = reachable_free_blocks(config);
  if (config.gc_below_blocks <= reachable) return;
  const std::uint32_t gap =
      std::min(config.gc_below_blocks - config.force_below_blocks, reachable / 3);
  config.gc_below_blocks = reachable;
  config.force_below_blocks = std::min(config.force_below_blocks, reachable - gap);
}

ftl::Config geometry_and_timing(const Profile& profile) {
  ftl::Config config{};
  config.channels = profile.channels;
  config.planes_per_channel = profile.planes_per_channel;
  config.blocks_per_plane = profile.blocks_per_plane;
  config.pages_per_block = profile.pages_per_block;
  config.stripe_width = profile.stripe_width;
  config.capacity_pages = share_of(profile.export_share, profile.raw_pages());
  config.buffer_pages = profile.buffer_bytes / kPageBytes;
  config.flush_above_pages =
      std::min(share_of(profile.flush_share, config.buffer_pages), config.buffer_pages - 1);
  config.force_below_blocks =
      std::max(share_of(profile.gc_force_share, profile.blocks_per_plane), kFewestFreeBlocks);
  config.gc_below_blocks = std::max(share_of(profile.gc_start_share, profile.blocks_per_plane),
                                    config.force_below_blocks);
  config.wear_spread = profile.wear_spread;
  config.ecc_bits = profile.ecc_bits;
  config.registers = profile.registers;
  config.suspend = profile.suspend;
  config.check_spares = true;
  config.clock_ps = std::llround(1e6 / profile.clock_mhz);
  config.memory_latency_clocks = profile.memory_latency_clocks;
  config.timing = {to_ns(profile.read_us),
                   to_ns(profile.program_us),
                   to_ns(std::max(profile.slow_read_us, profile.read_us)),
                   to_ns(std::max(profile.slow_program_us, profile.program_us)),
                   to_ns(profile.erase_us),
                   to_ns(profile.transfer_us),
                   to_ns(profile.suspend_us)};
  return config;
}

struct Checker : FieldChecker {
  void geometry() const {
    range("channels", profile.channels, 1, ftl::kMaxChannels);
    range("planes_per_channel", profile.planes_per_channel, 1,
          std::min(ftl::kMaxPlanesPerChannel, ftl::kMaxPlanes / profile.channels));
    range("blocks_per_plane", profile.blocks_per_plane, 5, ftl::kMaxBlocks);
    range("pages_per_block", profile.pages_per_block, 2, ftl::kMaxPagesPerBlock);
    require(profile.raw_pages() <= kMaxRawPages, "blocks_per_plane", "makes more than 8 TiB");
    const std::uint32_t width = profile.stripe_width;
    require(width == 0 || (width >= 2 && width <= kMaxStripeWidth && profile.channels % width == 0),
            "stripe_width",
            fmt::format("is {}, and must be 0, or from 2 to {} and divide channels ({})", width,
                        kMaxStripeWidth, profile.channels));
  }

  void timing() const {
    range("read_us", profile.read_us, 0.001, kMaxOperationUs);
    range("program_us", profile.program_us, 0.001, kMaxOperationUs);
    range("erase_us", profile.erase_us, 0.001, kMaxOperationUs);
    range("transfer_us", profile.transfer_us, 0.001, kMaxOperationUs);
    range("suspend_us", profile.suspend_us, 0, kMaxOperationUs);
    if (profile.slow_read_us != 0) {
      range("slow_read_us", profile.slow_read_us, profile.read_us, kMaxOperationUs);
    }
    if (profile.slow_program_us != 0) {
      range("slow_program_us", profile.slow_program_us, profile.program_us, kMaxOperationUs);
    }
    range("registers", profile.registers, 1, 2);
  }

  void media() const {
    range("ecc_bits", profile.ecc_bits, 1, 512);
    range("bad_block_share", profile.bad_block_share, 0, 0.5);
  }

  void shares() const {
    range("buffer_bytes", static_cast<double>(profile.buffer_bytes), kPageBytes, kMaxBufferBytes);
    range("flush_share", profile.flush_share, 0, 1);
    range("gc_start_share", profile.gc_start_share, 0, 0.9);
    require(profile.gc_force_share <= profile.gc_start_share, "gc_force_share",
            fmt::format("is {}, and must not exceed gc_start_share ({})", profile.gc_force_share,
                        profile.gc_start_share));
    range("export_share", profile.export_share, 0, 1);
  }

  void space() const {
    const ftl::Config config = geometry_and_timing(profile);
    require(config.capacity_pages != 0, "export_share", "leaves the drive without a single page");
    const ftl::Striping striping(config);
    const std::int64_t most_rows = ftl::spare_pages_per_plane(config) + striping.rows - 1;
    require(most_rows > 0, "blocks_per_plane", "leaves no room for data above gc_force_share");
    const double most = static_cast<double>(most_rows * striping.groups * striping.data) /
                        static_cast<double>(profile.raw_pages());
    require(striping.rows <= most_rows, "export_share",
            fmt::format("is {}, but parity, gc_force_share and two open blocks a plane leave {}",
                        profile.export_share, std::floor(most * 1e4) / 1e4));
  }
};

std::uint32_t policy_number(const std::string& policy) {
  for (std::uint32_t number = 0; number < ftl::kMaxPolicies; ++number) {
    if (!policy.empty() && ftl::traits_of(number).name.text == policy) return number;
  }
  if (is_log_policy(policy)) {
    throw InputError(fmt::format(
        R"(policy {} needs a profile with layout = "log", such as datacenter or tlc-small)",
        policy));
  }
  throw InputError(fmt::format("no policy is called '{}'; use one of {}", policy,
                               fmt::join(policy_names(), ", ")));
}

}  // namespace

void check_profile(const Profile& profile) {
  const Checker check{{profile}};
  check.range("clock_mhz", profile.clock_mhz, 1, 10000);
  check.range("step_cycles", profile.step_cycles, 0, 1e6);
  check.range("memory_latency_clocks", profile.memory_latency_clocks, 2, 10000);
  if (profile.memory_gb_per_s != 0) check.range("memory_gb_per_s", profile.memory_gb_per_s, 1, 1e4);
  check.range("queue_depth", profile.queue_depth, 1, 1024);
  check.range("link_latency_us", profile.link_latency_us, 0, kMaxOperationUs);
  if (profile.link_gb_per_s != 0) check.range("link_gb_per_s", profile.link_gb_per_s, 0.001, 1e4);
  if (!profile.has_flash()) return;
  profile.is_log() ? check_log_geometry(profile) : check.geometry();
  check.timing();
  check.media();
  check.shares();
  profile.is_log() ? check_log_space(profile, geometry_and_timing(profile)) : check.space();
}

std::vector<std::string> policy_names() {
  std::vector<std::string> names;
  for (std::uint32_t number = 0; number < ftl::kMaxPolicies; ++number) {
    const std::string name = ftl::traits_of(number).name.text;
    if (!name.empty()) names.push_back(name);
  }
  return names;
}

ftl::Traits policy_traits(const std::string& policy) {
  const std::vector<std::string> fixed = policy_names();
  if (is_log_policy(policy) && std::ranges::count(fixed, policy) == 0) return {.uses_rain = true};
  return ftl::traits_of(policy_number(policy));
}

std::string plainest_policy(const Profile& profile) {
  return profile.is_log() ? "conventional" : "pb";
}

ftl::Config ftl_config(const Profile& profile, const std::string& policy) {
  ftl::Config config = geometry_and_timing(profile);
  if (profile.is_log()) return log_config(profile, config, policy);
  config.policy = policy_number(policy);
  if (profile.has_flash()) lower_thresholds(config);
  if (profile.has_flash() && profile.stripe_width == 0 &&
      ftl::traits_of(config.policy).regenerates) {
    throw InputError(
        fmt::format("policy {} needs RAIN, and this drive's stripe_width is 0; use policy pb, or a "
                    "drive with parity",
                    policy));
  }
  return config;
}

}  // namespace omniflash::sim
