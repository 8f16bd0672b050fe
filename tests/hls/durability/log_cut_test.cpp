// Power cuts on the log layout, at NAND operations and between writes to card memory.
#include <gtest/gtest.h>

#include <iostream>

#include "hls/ftl/card_memory.hpp"
#include "tests/hls/durability/log_rig.hpp"

namespace omniflash::test {
namespace {

constexpr std::uint64_t kLogOperations = 6000;

struct LogDrive {
  const char* name;
  const char* policy;
  std::vector<std::string> changes;
  std::function<PlacementHandle(std::uint32_t)> handle_for;
};

const LogDrive kLogDrives[] = {
    {"conventional", "conventional", {}},
    {"omni", "omni", {}},
    {"two_sets", "omni", {"stripe_width=2", "export_share=0.2", "registers=1", "suspend=false"}},
    {"large_pages",
     "omni",
     {"page_bytes=16KiB", "pages_per_program=1", "pages_per_block=2", "export_share=0.33",
      "buffer_bytes=576KiB"}},
    {"handles", "omni", kRoomForHandles, [](std::uint32_t page) { return page % 7; }},
};

// The drive must come back whole, and must then go on working. Power may fail again in that work.
void survive_on_log(Rig& before, std::uint64_t seed, bool cuts_again) {
  std::mt19937_64 random(seed);
  Rig rig(before, random());
  ASSERT_EQ(sim::find_ram_damage(rig.card()), "");
  rig.nand().observe([&](const FlashOp&) {
    EXPECT_EQ(rig.ftl().mode, ftl::Mode::kServing) << "recovery touched flash";
  });
  rig.recover();
  EXPECT_TRUE(rig.audit().clean());
  EXPECT_EQ(rig.read_all(), 0U);
  std::uint64_t countdown = 1 + random() % 100;
  rig.nand().observe([&](const FlashOp&) {
    if (cuts_again && --countdown == 0) survive_on_log(rig, seed + 1, false);
  });
  rig.work(random, 30);
  expect_whole(rig);
  EXPECT_EQ(rig.failed_writes, 0U);
  EXPECT_EQ(rig.health().bad_blocks, 0U) << "it programmed a torn page, or a half-erased block";
}

class LogPowerCut : public testing::TestWithParam<LogDrive> {};

TEST_P(LogPowerCut, loses_no_acknowledged_write_and_leaves_parity_consistent) {
  const CutSample sample(200);
  std::mt19937_64 random(sample.seed);
  Rig rig(tiny_log_profile(GetParam().changes), GetParam().policy);
  rig.handle_for = GetParam().handle_for;
  std::uint64_t operations = 0;
  std::uint64_t cuts = 0;
  rig.nand().observe([&](const FlashOp&) {
    if (!sample.takes(++operations) || HasFailure()) return;
    SCOPED_TRACE(sample.replay(operations));
    ++cuts;
    EXPECT_NO_THROW(survive_on_log(rig, sample.seed_of(operations), true));
  });
  rig.recover();
  while (operations < kLogOperations) rig.work(random, 20);
  rig.nand().observe({});
  expect_whole(rig);
  EXPECT_GT(rig.ftl().counters.gc_programs, 50U);
  EXPECT_GT(rig.ftl().counters.erased_blocks, 40U);
  EXPECT_GE(cuts, sample.only != 0 ? 1 : kLogOperations / sample.every / 2);
  std::cout << cuts << " cuts\n";
}

TEST_P(LogPowerCut, loses_nothing_whichever_writes_to_card_memory_have_landed) {
  const CutSample sample(1000);
  std::mt19937_64 random(sample.seed);
  Rig rig(tiny_log_profile(GetParam().changes), GetParam().policy, {.seed = sample.seed});
  rig.handle_for = GetParam().handle_for;
  std::uint64_t events = 0;
  std::uint64_t cuts = 0;
  rig.recover();
  rig.work(random, 600, 0, [&] {
    if (!rig.has_writes_in_flight() || !sample.takes(++events)) return false;
    SCOPED_TRACE(sample.replay(events));
    ++cuts;
    EXPECT_NO_THROW(survive_on_log(rig, sample.seed_of(events), false));
    return HasFailure();
  });
  EXPECT_GT(rig.ftl().counters.erased_blocks, 10U);
  EXPECT_GE(cuts, sample.only != 0 ? 0 : 10000 / sample.every);
  std::cout << cuts << " cuts\n";
}

INSTANTIATE_TEST_SUITE_P(Sweep, LogPowerCut, testing::ValuesIn(kLogDrives),
                         [](const auto& test) { return std::string(test.param.name); });

// Each cut wastes the rows that were being programmed, faster than GC can make up for them.
TEST(LogPowerCuts, in_quick_succession_leave_a_full_drive_writable) {
  const sim::Profile full = tiny_log_profile(
      {"channels=8", "blocks_per_plane=48", "export_share=0.6", "buffer_bytes=720KiB"});
  std::mt19937_64 random(from_environment("OMNIFLASH_SEED", 2));
  auto rig = std::make_unique<Rig>(full, "conventional");
  rig->recover();
  rig->write_all();
  rig->work(random, 3000);
  bool ran_out = false;
  for (int cuts = 0; cuts < 90; ++cuts) {
    std::uint64_t events = 1 + random() % 3000;
    rig->work(random, 3000, 0, [&] { return --events == 0; });
    ASSERT_EQ(rig->ftl().read_only, ftl::ReadOnly::kNo) << "after " << cuts << " cuts";
    rig = std::make_unique<Rig>(*rig, random());
    rig->recover();
    ran_out = ran_out || log_of(*rig).tenants[0].free_superblocks == 0;
  }
  EXPECT_TRUE(ran_out);
  // The rig follows one write of a page that was never acknowledged, and here there may be more.
  rig->write_all();
  EXPECT_EQ(rig->failed_writes, 0U);
  expect_whole(*rig);
}

class LogWithoutConfirmation : public testing::TestWithParam<ftl::MemoryFor> {};

// Only cuts just after the false answer are tried, which finds its fault sooner.
TEST_P(LogWithoutConfirmation, the_sweep_finds_a_drive_that_does_not_come_back) {
  std::uint64_t cuts_left = 0;
  const auto ignores = [&](std::uint32_t tag) {
    const bool is_it = MemoryTag<ftl::MemoryFor>::unpack(tag).purpose == GetParam();
    if (is_it) cuts_left = 12;
    return is_it;
  };
  Rig rig(tiny_log_profile(), "omni", {.ignores_confirmation = ignores});
  std::mt19937_64 random(1);
  std::uint64_t cuts = 0;
  rig.recover();
  EXPECT_TRUE(rig.work(random, 2000, 0, [&] {
    if (cuts_left == 0) return false;
    --cuts_left;
    return !comes_back_whole(rig, ++cuts);
  }));
  EXPECT_EQ(rig.wrong_pages + rig.failed_reads, 0U) << "it needed no cut to go wrong";
  std::cout << "found at cut " << cuts << "\n";
}

INSTANTIATE_TEST_SUITE_P(Each, LogWithoutConfirmation,
                         testing::Values(ftl::MemoryFor::kReply, ftl::MemoryFor::kContents,
                                         ftl::MemoryFor::kClaim));

}  // namespace
}  // namespace omniflash::test
