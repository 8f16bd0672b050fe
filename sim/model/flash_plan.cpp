#include "sim/model/flash_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "driver/abi/xclbin.hpp"
#include "driver/base/error.hpp"
#include "hls/ftl/boot.hpp"
#include "sim/profile/ftl_config.hpp"
#include "sim/profile/log_config.hpp"

namespace omniflash::sim {
namespace {

constexpr std::uint64_t kLargestBufferBytes = std::uint64_t{4} << 30U;  // XRT's limit

// The FTL's other RAMs are as large as any profile needs.
void check_on_chip(const Profile& profile, const ftl::Sizes& needed) {
  const auto check = [&](std::uint32_t ftl::Sizes::* size, const char* what, const char* cure) {
    if (needed.*size <= ftl::kBuilt.*size) return;
    throw InputError(fmt::format(
        "profile {} needs on-chip RAM for {} {}, and a card's build has room for {}; lower {}",
        profile.name, needed.*size, what, ftl::kBuilt.*size, cure));
  };
  check(&ftl::Sizes::blocks, "blocks", "blocks_per_plane");
  check(&ftl::Sizes::slots, "pages of write buffer", "buffer_bytes");
  check(&ftl::Sizes::positions, "pages of buffered stripes", "buffer_bytes or stripe_width");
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
    const ftl::log::Settings settings = log_settings(profile);
    emulator.dies = {settings.shape, settings.timing, profile.registers};
  }
  return emulator_writes(emulator);
}

FlashPlan plan_flash(const Profile& profile, const CardOptions& options) {
  if (profile.is_log()) {
    throw InputError(
        fmt::format("profile {} has the log layout, which no card's build has; use --backend model",
                    profile.name));
  }
  const ftl::Boot boot{ftl_config(profile, options.policy), options.shared_bytes};
  const ftl::Striping striping(boot.config);
  CardAddress next = ftl::lay_out(boot.config, boot.first_table).end;
  const CardAddress spares = ftl::take_table(next, profile.raw_pages() * sizeof(Spare));
  const CardAddress boot_at = ftl::take_table(next, sizeof boot);
  const auto boot_bytes = std::as_bytes(std::span(&boot, 1));
  FlashPlan plan{.card_bytes = ftl::take_table(next, 0),
                 .nand_bytes = profile.raw_pages() * kPageBytes,
                 .capacity_pages = boot.config.capacity_pages,
                 .stripe_pages = striping.data,
                 .boot_at = boot_at,
                 .boot = {boot_bytes.begin(), boot_bytes.end()}};
  if (std::max(plan.nand_bytes, plan.card_bytes) > kLargestBufferBytes) {
    throw InputError(fmt::format(
        "profile {} needs {} MiB of card memory for its NAND and {} MiB for the rest, and each can "
        "have 4096; use --profile card",
        profile.name, plan.nand_bytes >> 20U, plan.card_bytes >> 20U));
  }
  check_on_chip(profile, ftl::sizes_for(boot.config));
  plan.emulator = emulator_for(profile, xclbin::kNandWindow, spares);
  return plan;
}

}  // namespace omniflash::sim
