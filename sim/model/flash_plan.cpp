#include "sim/model/flash_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "driver/abi/xclbin.hpp"
#include "driver/base/error.hpp"
#include "hls/tops/ftl_arguments.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash::sim {
namespace {

constexpr std::uint64_t kLargestBufferBytes = std::uint64_t{4} << 30U;  // XRT's limit

}  // namespace

FlashPlan plan_flash(const Profile& profile, const CardOptions& options) {
  tops::FtlBoot boot{ftl_config(profile, options.policy)};
  boot.layout = ftl::lay_out(boot.config, options.shared_bytes);
  const ftl::Striping striping(boot.config);
  CardAddress next = boot.layout.end;
  const CardAddress spares = ftl::take_table(next, profile.raw_pages() * sizeof(Spare));
  const CardAddress boot_at = ftl::take_table(next, sizeof boot);
  const auto boot_bytes = std::as_bytes(std::span(&boot, 1));
  const tops::TableAddresses tables = tops::table_addresses(boot.layout);
  FlashPlan plan{.card_bytes = ftl::take_table(next, 0),
                 .nand_bytes = profile.raw_pages() * kPageBytes,
                 .capacity_pages = boot.config.capacity_pages,
                 .stripe_pages = striping.data,
                 .boot_at = boot_at,
                 .boot = {boot_bytes.begin(), boot_bytes.end()},
                 .tables = {std::begin(tables.at), std::end(tables.at)}};
  if (std::max(plan.nand_bytes, plan.card_bytes) > kLargestBufferBytes) {
    throw InputError(fmt::format(
        "profile {} needs {} MiB of card memory for its NAND and {} MiB for the rest, and each can "
        "have 4096; use --profile card",
        profile.name, plan.nand_bytes >> 20U, plan.card_bytes >> 20U));
  }
  plan.emulator = emulator_writes({.channels = profile.channels,
                                   .planes_per_channel = profile.planes_per_channel,
                                   .blocks_per_plane = profile.blocks_per_plane,
                                   .pages_per_block = profile.pages_per_block,
                                   .timing = boot.config.timing,
                                   .pages = xclbin::kNandWindow,
                                   .spares = spares});
  return plan;
}

}  // namespace omniflash::sim
