// Power cuts while tenants are made, deleted and swapped: at any event, with any of the writes to
// card memory that are in flight.
#include <iostream>

#include "tests/hls/durability/log_tenants.hpp"

namespace omniflash::test {
namespace {

using enum Isolation;

bool is_divided_as(Rig& rig, const Quarters& quarters) {
  const Tenancy wanted = tenancy_of(quarters);
  const Tenancy found = rig.tenancy().tenancy;
  return std::memcmp(&found, &wanted, sizeof found) == 0;
}

auto used_pages(const Quarters& quarters) {
  return [quarters](std::uint32_t page) { return quarters[page / kQuarter].has_value(); };
}

std::uint32_t left_factory_bad(Rig& rig) {
  std::uint32_t bad = 0;
  for (std::uint32_t block = 0; block < ftl::block_count(rig.card().config()); ++block)
    bad += rig.media().left_factory_bad(block);
  return bad;
}

// The drive has one of the two divisions and all its data, finishes its moves, and goes on working.
// Nothing here may call `before.card()`, which would land the writes that the next cut is to tear.
void survive_change(Rig& before, std::uint64_t seed, const Quarters& from, const Quarters& to) {
  std::mt19937_64 random(seed);
  const bool sets_have_landed = from == to && !before.has_writes_in_flight();
  Rig rig(before, random());
  ASSERT_EQ(sim::find_ram_damage(rig.card()), "");
  rig.recover();
  EXPECT_TRUE(rig.audit().clean());
  EXPECT_TRUE(!sets_have_landed ||
              std::ranges::equal(log_of(rig).partition.sets, log_of(before).partition.sets));
  const bool is_done = is_divided_as(rig, to);
  ASSERT_TRUE(is_done || is_divided_as(rig, from));
  EXPECT_EQ(rig.read_all(), 0U);
  if (!is_done && random() % 2 == 0) {
    ASSERT_EQ(rig.divide(tenancy_of(to)), Refusal::kNone);
  }
  rig.may_change = used_pages(is_divided_as(rig, to) ? to : from);
  rig.work(random, 60);
  expect_all_at_home(rig);
  expect_whole(rig);
  EXPECT_EQ(rig.failed_writes, 0U);
  EXPECT_EQ(rig.health().bad_blocks, left_factory_bad(rig));
}

struct Sweep {
  explicit Sweep(std::uint64_t spacing) : sample(spacing) {}

  void maybe_cut(Rig& rig, const Quarters& from, const Quarters& to, bool is_critical = false) {
    const bool is_taken = sample.takes(++events) || (is_critical && sample.only == 0);
    if (!is_taken || testing::Test::HasFailure()) return;
    SCOPED_TRACE(sample.replay(events));
    ++cuts;
    EXPECT_NO_THROW(survive_change(rig, sample.seed_of(events), from, to));
  }

  void expect_enough() const {
    EXPECT_GE(cuts, sample.only != 0 ? 0 : 20U);
    std::cout << cuts << " cuts in " << events << " events\n";
  }

  CutSample sample;
  std::uint64_t events = 0;
  std::uint64_t cuts = 0;
};

TEST(TenantPowerCut, leaves_a_creation_or_a_deletion_done_or_not_begun) {
  constexpr auto kUnused = std::nullopt;
  const Quarters steps[] = {{kShared},
                            {kShared, kDie},
                            {kShared, kDie, kNone},
                            {kUnused, kDie, kNone},
                            {kUnused, kDie},
                            {kUnused, kDie, kUnused, kShared},
                            {kUnused, kUnused, kUnused, kShared},
                            {},
                            {kChannel},
                            {kChannel, kShared},
                            {kUnused, kShared},
                            {}};
  Sweep commands(100);
  Sweep moves(400);
  std::mt19937_64 random(commands.sample.seed);
  Rig rig(tenants_profile(kSetsInBanks, {"bad_block_share=0.02"}), "omni", {.seed = random()});
  rig.recover();
  Quarters from{};
  for (const Quarters& to : steps) {
    for (std::uint32_t quarter = 0; quarter < 4; ++quarter) {
      if (from[quarter] && !to[quarter]) rig.trim(quarter * kQuarter, kQuarter);
    }
    // A sample would miss the few events at which the record changes, so each stage is cut too.
    auto stage = ftl::log::Dividing::kIdle;
    const auto cut_in_command = [&] {
      const bool is_new = stage != log_of(rig).dividing.stage;
      stage = log_of(rig).dividing.stage;
      if (!rig.has_writes_in_flight()) return;
      for (int cut = 0; cut < (is_new ? 3 : 1); ++cut) commands.maybe_cut(rig, from, to, is_new);
    };
    ASSERT_EQ(rig.divide(tenancy_of(to), cut_in_command), Refusal::kNone);
    from = to;
    rig.may_change = used_pages(to);
    rig.work(random, 600, 0, [&] {
      if (strays_of(rig) != 0) moves.maybe_cut(rig, to, to);
      return false;
    });
  }
  expect_whole(rig);
  commands.expect_enough();
  moves.expect_enough();
}

TEST(TenantPowerCut, loses_nothing_in_a_swap_which_then_goes_on) {
  const std::pair<std::vector<std::string>, Quarters> drives[] = {
      {kSetPerChannel, {kChannel, kDie, kShared, kDie}}, {kSetsInBanks, {kChannel, kDie, kShared}}};
  for (const auto& drive : drives) {
    const Quarters& quarters = drive.second;
    Sweep sweep(3000);
    std::mt19937_64 random(sweep.sample.seed);
    Rig rig(tenants_profile(drive.first, {"rated_erases=60"}), "omni", {.seed = random()});
    rig.recover();
    ASSERT_EQ(rig.divide(tenancy_of(quarters)), Refusal::kNone);
    for (std::uint32_t quarter = 0; quarter < 4; ++quarter) {
      if (quarters[quarter]) write_quarter(rig, quarter);
    }
    rig.may_change = [](std::uint32_t page) { return page < kQuarter + 8; };
    for (int round = 0; round < 400 && (log_of(rig).swaps < 2 || strays_of(rig) != 0); ++round) {
      rig.work(random, 100, 0, [&] {
        if (strays_of(rig) != 0) sweep.maybe_cut(rig, quarters, quarters);
        return false;
      });
    }
    EXPECT_GE(rig.tenancy().swaps, 2U);
    expect_whole(rig);
    sweep.expect_enough();
  }
}

}  // namespace
}  // namespace omniflash::test
