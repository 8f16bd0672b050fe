#include "sim/model/flash_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "driver/abi/xclbin.hpp"
#include "driver/base/error.hpp"
#include "hls/ftl/log/log_boot.hpp"
#include "sim/model/identity.hpp"
#include "sim/profile/ftl_config.hpp"
#include "sim/profile/log_config.hpp"

namespace omniflash::sim {
namespace {

constexpr std::uint64_t kLargestBufferBytes = std::uint64_t{4} << 30U;  // XRT's limit

// The FTL's other RAMs are as large as any profile needs.
void check_on_chip(const Profile& profile, const ftl::Config& config) {
  const auto check = [&](std::uint32_t needed, std::uint32_t built, const char* what,
                         const char* cure) {
    if (needed <= built) return;
    throw InputError(fmt::format(
        "profile {} needs on-chip RAM for {} {}, and a card's build has room for {}; lower {}",
        profile.name, needed, what, built, cure));
  };
  check(config.buffer_pages, ftl::kBuilt.slots, "pages of write buffer", "buffer_bytes");
  if (profile.is_log()) {
    const ftl::log::Geometry geometry(config, log_settings(profile).shape);
    return check(geometry.superblocks, ftl::log::kBuiltSuperblocks, "superblocks",
                 "blocks_per_plane");
  }
  const ftl::Sizes sizes = ftl::sizes_for(config);
  check(sizes.blocks, ftl::kBuilt.blocks, "blocks", "blocks_per_plane");
  check(sizes.positions, ftl::kBuilt.positions, "pages of buffered stripes",
        "buffer_bytes or stripe_width");
}

template <typename Record>
std::vector<std::byte> bytes_of(const Record& record) {
  const auto bytes = std::as_bytes(std::span(&record, 1));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::map<std::string, std::uint32_t> on_chip_records(const Profile& profile) {
  const ftl::Sizes sizes = ftl::sizes_for(ftl_config(profile, plainest_policy(profile)));
  return {{"blocks", sizes.blocks},       {"slots", sizes.slots}, {"buckets", sizes.buckets},
          {"positions", sizes.positions}, {"tasks", sizes.tasks}, {"lines", sizes.lines}};
}

std::vector<RegisterWrite> emulator_for(const Profile& profile, CardAddress pages,
                                        CardAddress spares) {
  Emulator emulator{.channels = profile.channels,
                    .planes_per_channel = profile.planes_per_channel,
                    .blocks_per_plane = profile.blocks_per_plane,
                    .pages_per_block = profile.pages_per_block,
                    .timing = ftl_config(profile, plainest_policy(profile)).timing,
                    .pages = pages,
                    .spares = spares};
  if (profile.is_log()) {
    ftl::log::Settings settings = log_settings(profile);
    if (!profile.suspend) settings.timing.program.most = settings.timing.erase.most = 0;
    emulator.dies = {settings.shape, settings.timing, profile.registers};
  }
  return emulator_writes(emulator);
}

FlashPlan plan_flash(const Profile& profile, const CardOptions& options) {
  const ftl::Boot boot{ftl_config(profile, options.policy), options.shared_bytes};
  FlashPlan plan{.nand_bytes = profile.raw_pages() * kPageBytes,
                 .identity = identity_of(profile, boot.config, options.shared_bytes),
                 .boot = profile.is_log() ? bytes_of(ftl::log::LogBoot{boot, log_settings(profile)})
                                          : bytes_of(boot)};
  CardAddress next = ftl::lay_out(boot.config, boot.first_table).end;
  const CardAddress spares = ftl::take_table(next, profile.raw_pages() * sizeof(Spare));
  plan.boot_at = ftl::take_table(next, plan.boot.size());
  plan.card_bytes = ftl::take_table(next, 0);
  if (std::max(plan.nand_bytes, plan.card_bytes) > kLargestBufferBytes) {
    throw InputError(fmt::format(
        "profile {} needs {} MiB of card memory for its NAND and {} MiB for the rest, and each can "
        "have 4096; use --profile {}",
        profile.name, plan.nand_bytes >> 20U, plan.card_bytes >> 20U,
        profile.is_log() ? "tlc-small" : "card"));
  }
  check_on_chip(profile, boot.config);
  plan.emulator = emulator_for(profile, xclbin::kNandWindow, spares);
  return plan;
}

}  // namespace omniflash::sim
