// Sorting, interrupted by the host's writes and trims, by changes of tenancy and by power cuts.
#include <iostream>

#include "tests/hls/durability/log_tenants.hpp"

namespace omniflash::test {
namespace {

using enum Isolation;

// A sense reaches eight pages, so that scattered ones are worth sorting.
sim::Profile sorting_profile() {
  return tenants_profile(kSetPerChannel, {"page_bytes=16KiB", "pages_per_program=1",
                                          "pages_per_block=2", "export_share=0.16667"});
}

void scatter(Rig& rig, std::mt19937_64& random, std::uint32_t quarter) {
  for (std::uint32_t turn = 0; turn < 2 * kQuarter; ++turn)
    rig.write(quarter * kQuarter + random() % kQuarter);
}

// The rig's reads are too short to be followed, so this stands for two passes. It returns in the
// middle of a batch.
void begin_sorting(Rig& rig, std::mt19937_64& random, std::uint32_t quarter) {
  ftl::log::Sorting& sorting = log_of(rig).sorting;
  rig.settle();
  sorting.next = quarter * kQuarter;
  sorting.end = sorting.next + kQuarter;
  sorting.tenant = owner_of(log_of(rig), ftl::LogicalPage(sorting.next));
  rig.read(sorting.next);
  const std::uint64_t enough = sorting.rewritten + 8 + random() % 32;
  rig.settle([&] { return sorting.rewritten >= enough; });
}

void survive(Rig& before, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Rig rig(before, random());
  ASSERT_EQ(sim::find_ram_damage(rig.card()), "");
  rig.recover();
  EXPECT_TRUE(rig.audit().clean());
  EXPECT_EQ(rig.read_all(), 0U);
  rig.work(random, 30);
  expect_whole(rig);
  EXPECT_EQ(rig.failed_writes, 0U);
}

struct Division {
  const char* name;
  Quarters quarters;
};

const Division kDivisions[] = {{"undivided", {kNone, kNone, kNone, kNone}},
                               {"tenants", {kDie, kDie, kDie, kDie}}};

class Sorting : public testing::TestWithParam<Division> {};

TEST_P(Sorting, loses_nothing_to_writes_trims_handles_or_a_power_cut) {
  const CutSample sample(200);
  std::mt19937_64 random(sample.seed);
  Rig rig(sorting_profile(), "omni", {.seed = sample.seed});
  rig.handle_for = [](std::uint32_t page) { return page % 3; };
  rig.recover();
  ASSERT_EQ(rig.divide(tenancy_of(GetParam().quarters)), Refusal::kNone);
  std::uint64_t operations = 0;
  std::uint64_t cuts = 0;
  for (std::uint32_t round = 0; round < 8 && !HasFailure(); ++round) {
    const std::uint32_t quarter = round % 2 + 2;
    scatter(rig, random, quarter);
    rig.nand().observe([&](const FlashOp&) {
      if (!sample.takes(++operations) || HasFailure()) return;
      SCOPED_TRACE(sample.replay(operations));
      ++cuts;
      EXPECT_NO_THROW(survive(rig, sample.seed_of(operations)));
    });
    begin_sorting(rig, random, quarter);
    ASSERT_NE(log_of(rig).sorting.awaited, 0U);
    rig.work(random, 20, quarter * kQuarter);
    rig.settle();
    rig.nand().observe({});
    expect_whole(rig);
  }
  expect_all_at_home(rig);
  EXPECT_EQ(rig.failed_writes, 0U);
  EXPECT_GT(log_of(rig).sorting.rewritten, 4 * kQuarter);
  EXPECT_GE(cuts, sample.only != 0 ? 0 : operations / sample.every / 2);
  std::cout << cuts << " cuts\n";
}

INSTANTIATE_TEST_SUITE_P(LogPowerCut, Sorting, testing::ValuesIn(kDivisions),
                         [](const auto& test) { return std::string(test.param.name); });

TEST(SortedPages, keep_their_sources_from_being_erased_while_they_wait_for_their_batch) {
  std::mt19937_64 random(1);
  Rig rig(sorting_profile(), "omni");
  rig.recover();
  scatter(rig, random, 0);
  begin_sorting(rig, random, 0);
  ftl::log::Log& log = log_of(rig);
  std::uint32_t waited = 0;
  rig.settle([&] {
    std::uint32_t slot = log.sorting.batch.head;
    for (std::uint32_t left = log.sorting.batch.length; left != 0; --left) {
      const std::uint32_t source = log.geometry.superblock_of(log.buffered[slot].source);
      EXPECT_NE(log.superblocks[source].readers, 0);
      slot = log.slot_links[slot];
    }
    waited = std::max(waited, log.sorting.batch.length - log.sorting.awaited);
    return HasFailure();
  });
  EXPECT_GT(waited, 8U);
  for (std::uint32_t number = 0; number < log.geometry.superblocks; ++number)
    EXPECT_EQ(log.superblocks[number].readers, 0);
}

TEST(SortedPages, make_no_step_longer_than_300_clocks) {
  std::mt19937_64 random(1);
  Rig rig(sorting_profile(), "omni");
  rig.recover();
  rig.costs() = {};
  for (std::uint32_t quarter = 0; quarter < 4; ++quarter) {
    scatter(rig, random, quarter);
    begin_sorting(rig, random, quarter);
    rig.settle();
  }
  EXPECT_LE(rig.costs().longest_step_clocks, 300U);
}

TEST(SortedPages, survive_a_change_of_tenancy_and_the_end_of_their_tenant) {
  std::mt19937_64 random(1);
  Rig rig(sorting_profile(), "omni");
  rig.recover();
  ASSERT_EQ(rig.divide(tenancy_of({kDie, kDie})), Refusal::kNone);
  for (const std::uint32_t quarter : {0U, 1U}) scatter(rig, random, quarter);
  begin_sorting(rig, random, 0);
  ASSERT_NE(log_of(rig).sorting.awaited, 0U);
  ASSERT_EQ(rig.divide(tenancy_of({kDie, kDie, kDie})), Refusal::kNone);
  begin_sorting(rig, random, 1);
  ASSERT_NE(log_of(rig).sorting.awaited, 0U);
  for (std::uint32_t page = 0; page < kQuarter; page += 8) rig.trim(kQuarter + page, 8);
  ASSERT_EQ(rig.divide(tenancy_of({kDie, std::nullopt, kDie})), Refusal::kNone);
  expect_all_at_home(rig);
  expect_whole(rig);
}

}  // namespace
}  // namespace omniflash::test
