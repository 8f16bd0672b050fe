// Power is cut as each NAND operation of a workload starts, and between events while writes to card
// memory are in flight. Whatever is under way is torn.
#include <gtest/gtest.h>

#include <iostream>

#include "hls/ftl/stamps.hpp"
#include "tests/hls/durability/rig.hpp"

namespace omniflash::test {
namespace {

// With every cut point tried, the drives below come to more than 10,000.
constexpr std::uint64_t kOperationsPerDrive = 2600;

struct Drive {
  const char* name;
  const char* policy;
  std::vector<std::string> changes;
  bool in_a_lap = false;
};

const Drive kDrives[] = {
    {"omni", "omni", {}},
    {"suspending", "omni", {"registers=2", "suspend=true", "transfer_us=5"}},
    {"loading_ahead", "ttflash", {"registers=2", "pages_per_block=4", "export_share=0.3"}},
    {"two_groups", "gtr", {"stripe_width=2", "export_share=0.22", "flush_share=0"}},
    {"no_parity", "preempt", {"stripe_width=0", "export_share=0.45"}},
    {"moving_stripes",
     "omni",
     {"planes_per_channel=2", "blocks_per_plane=7", "export_share=0.25"},
     true},
};

// The stripes of an empty drive may be anywhere.
void begin_in_a_lap(Rig& rig) { sim::lap_record(rig.card()) = {.lap = 7, .moved = 1}; }

struct Tally {
  std::uint64_t cuts = 0;
  std::uint64_t cuts_in_recovery = 0;
  std::uint64_t later_cuts = 0;
};

// The drive must come back whole, and must then go on working. The first time, power fails once
// more: during recovery, or in the work after it.
void survive(Rig& before, std::uint64_t seed, Tally* first_time) {
  std::mt19937_64 random(seed);
  Rig rig(before, random());
  ASSERT_EQ(sim::find_ram_damage(rig.card()), "");
  const bool in_recovery = random() % 2 == 0;
  std::uint64_t countdown = 1 + random() % 60;
  rig.nand().observe([&](const FlashOp&) {
    const bool recovering = rig.ftl().mode != ftl::Mode::kServing;
    if (first_time == nullptr || recovering != in_recovery || --countdown != 0) return;
    ++(recovering ? first_time->cuts_in_recovery : first_time->later_cuts);
    survive(rig, seed + 1, nullptr);
  });
  rig.recover();
  EXPECT_TRUE(rig.audit().clean());
  EXPECT_EQ(rig.read_all(), 0U);
  rig.work(random, 12);
  expect_whole(rig);
  EXPECT_EQ(rig.failed_writes, 0U);
  EXPECT_EQ(rig.health().bad_blocks, 0U) << "it programmed a torn page, or a half-erased block";
}

class PowerCut : public testing::TestWithParam<Drive> {};

TEST_P(PowerCut, loses_no_acknowledged_write_and_leaves_parity_consistent) {
  const CutSample sample(16);
  std::mt19937_64 random(sample.seed);
  Rig rig(tiny_profile(GetParam().changes), GetParam().policy);
  if (GetParam().in_a_lap) begin_in_a_lap(rig);
  std::uint64_t operations = 0;
  Tally tally;
  rig.nand().observe([&](const FlashOp&) {
    if (!sample.takes(++operations) || HasFailure()) return;
    SCOPED_TRACE(sample.replay(operations));
    ++tally.cuts;
    EXPECT_NO_THROW(survive(rig, sample.seed_of(operations), &tally));
  });
  rig.recover();
  while (operations < kOperationsPerDrive) rig.work(random, 20);
  expect_whole(rig);

  const Counters& counters = rig.ftl().counters;
  EXPECT_GT(counters.gc_programs, 50U);
  EXPECT_GT(counters.erased_blocks, 20U);
  EXPECT_GT(counters.metadata_programs, 0U);
  EXPECT_TRUE(!GetParam().in_a_lap || rig.ftl().striping.lap != 7) << "the lap never ended";
  EXPECT_GE(tally.cuts, sample.only != 0 ? 1 : kOperationsPerDrive / sample.every / 2);
  std::cout << tally.cuts << " cuts, then " << tally.cuts_in_recovery << " during recovery and "
            << tally.later_cuts << " after it\n";
}

// Calls `cut` with a number for each event after which writes are in flight, until it returns true.
template <typename Cut>
bool sweep_writes(Rig& rig, std::uint64_t seed, unsigned commands, Cut cut) {
  std::mt19937_64 random(seed);
  std::uint64_t events = 0;
  rig.recover();
  return rig.work(random, commands, 0, [&] { return rig.has_writes_in_flight() && cut(++events); });
}

TEST_P(PowerCut, loses_nothing_whichever_writes_to_card_memory_have_landed) {
  const CutSample sample(64);
  Rig rig(tiny_profile(GetParam().changes), GetParam().policy, {.seed = sample.seed});
  if (GetParam().in_a_lap) begin_in_a_lap(rig);
  std::uint64_t cuts = 0;
  sweep_writes(rig, sample.seed, 150, [&](std::uint64_t event) {
    if (!sample.takes(event)) return false;
    SCOPED_TRACE(sample.replay(event));
    ++cuts;
    EXPECT_NO_THROW(survive(rig, sample.seed_of(event), nullptr));
    return HasFailure();
  });
  EXPECT_GT(rig.ftl().counters.erased_blocks, 10U);
  EXPECT_GE(cuts, sample.only != 0 ? 0 : 2000 / sample.every);
  std::cout << cuts << " cuts\n";
}

INSTANTIATE_TEST_SUITE_P(Sweep, PowerCut, testing::ValuesIn(kDrives),
                         [](const auto& test) { return std::string(test.param.name); });

class WithoutFence : public testing::TestWithParam<std::uint32_t> {};

// Only cuts just after the missing fence are tried, which finds its fault sooner.
TEST_P(WithoutFence, the_sweep_finds_a_drive_that_does_not_come_back) {
  Rig rig(tiny_profile(), "omni", {.ignored_fence = GetParam()});
  std::uint64_t seen = 0;
  EXPECT_TRUE(sweep_writes(rig, 1, 2000, [&](std::uint64_t event) {
    if (std::exchange(seen, rig.ignored_fences()) == rig.ignored_fences()) return false;
    return !comes_back_whole(rig, event) || !comes_back_whole(rig, ~event);
  }));
}

INSTANTIATE_TEST_SUITE_P(Each, WithoutFence, testing::Range(0U, raw(ftl::Fence::kCount)));

TEST(Recovery, keeps_trimmed_pages_trimmed_while_flash_still_has_them) {
  Rig rig(tiny_profile({"flush_share=0"}), "ttflash");
  rig.recover();
  rig.write(0, 6);
  rig.settle();
  const std::uint64_t old_copy = locate(rig.card(), 0, 1);
  rig.trim(1, 1);  // part of a stripe
  rig.trim(3, 3);  // and a whole one
  rig.settle();
  Rig after(rig, 1);
  after.recover();
  EXPECT_EQ(spare_at(after.card(), old_copy).logical, 1U);
  expect_whole(after);
}

TEST(Recovery, finishes_a_switch_of_stamps_that_was_half_stored) {
  Rig rig(tiny_profile({"flush_share=0"}), "ttflash");
  rig.recover();
  rig.write(0, 3);
  rig.settle();
  const sim::Tables tables = rig.card().tables();
  tables.header->stamping = {1, tables.stamps[3], ftl::bit(2) | ftl::bit(3),
                             ftl::bit(2) | ftl::bit(3)};
  tables.stamps[2] = tables.stamps[3] = 0;
  Rig after(rig, 1);
  after.recover();
  expect_whole(after);
}

TEST(Recovery, reads_checkpoint_pages_in_place_of_most_spares) {
  // Blocks of two sections, the second of them short.
  Rig rig(tiny_profile({"pages_per_block=400", "blocks_per_plane=10", "export_share=0.4"}), "omni");
  rig.recover();
  rig.write_all();
  Rig after(rig, 1);
  std::uint64_t senses = 0;
  after.nand().observe([&](const FlashOp& op) { senses += op.kind == FlashOpKind::kSense; });
  after.recover();
  EXPECT_LT(senses, rig.nand().counts().programs / 8);
  expect_whole(after);
}

}  // namespace
}  // namespace omniflash::test
