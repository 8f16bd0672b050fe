// Tiny drives with four die sets, and tenants for them.
#pragma once

#include <gtest/gtest.h>

#include "tests/hls/durability/log_rig.hpp"

namespace omniflash::test {

// The addresses are four quarters, and one set holds one quarter.
constexpr std::uint32_t kQuarter = 128;

// A set is as deep as a channel.
inline const std::vector<std::string> kSetPerChannel{"channels=4", "stripe_width=2",
                                                     "export_share=0.22223"};
// Two sets fill three channels.
inline const std::vector<std::string> kSetsInBanks{"channels=6", "stripe_width=3",
                                                   "export_share=0.14815"};

inline sim::Profile tenants_profile(std::vector<std::string> changes,
                                    const std::vector<std::string>& more = {}) {
  changes.insert(changes.end(), {"planes_per_channel=4", "blocks_per_plane=24",
                                 "buffer_bytes=1200KiB", "wear_spread=6"});
  changes.insert(changes.end(), more.begin(), more.end());
  return tiny_log_profile(changes);
}

// Quarter q is tenant q + 1's. With kNone it is the commons', and with nothing it is not used.
using Quarters = std::array<std::optional<Isolation>, 4>;

inline Tenancy tenancy_of(const Quarters& quarters) {
  Tenancy tenancy{.chunk_shift = 6};
  for (std::uint32_t quarter = 0; quarter < quarters.size(); ++quarter) {
    if (!quarters[quarter]) continue;
    const std::uint32_t tenant = quarters[quarter] == Isolation::kNone ? 0 : quarter + 1;
    tenancy.tenants[tenant].pages += kQuarter;
    tenancy.tenants[tenant].isolation = *quarters[quarter];
    std::fill_n(tenancy.owners + std::size_t{2} * quarter, 2, tenant);
  }
  return std::ranges::max(tenancy.owners) == 0 ? Tenancy{} : tenancy;
}

inline void write_quarter(Rig& rig, std::uint32_t quarter) {
  for (std::uint32_t page = 0; page < kQuarter; page += 8) rig.write(quarter * kQuarter + page, 8);
}

inline std::uint32_t strays_of(Rig& rig) {
  std::uint32_t strays = 0;
  for (const ftl::log::Tenant& tenant : log_of(rig).tenants) strays += tenant.strays;
  return strays;
}

// Once the drive is idle, every tenant has exactly its share, on its own sets.
inline void expect_all_at_home(Rig& rig) {
  rig.settle();
  EXPECT_EQ(strays_of(rig), 0U);
  for (const ftl::log::Tenant& tenant : log_of(rig).tenants) {
    EXPECT_EQ(tenant.superblocks, tenant.share.superblocks) << "tenant " << tenant.number;
    EXPECT_LE(tenant.slots, tenant.share.slots);
  }
}

}  // namespace omniflash::test
