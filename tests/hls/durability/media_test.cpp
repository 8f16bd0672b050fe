// Bad blocks, failed operations, wear, dead planes, and the turn to read-only.
#include <gtest/gtest.h>

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "tests/hls/durability/rig.hpp"

namespace omniflash::test {
namespace {

using ftl::ReadOnly;

// Room to lose blocks: 11 in each plane.
sim::Profile roomy_profile(std::vector<std::string> changes = {}) {
  changes.insert(changes.begin(),
                 {"blocks_per_plane=24", "gc_force_share=0.17", "export_share=0.21"});
  return tiny_profile(changes);
}

class Media : public testing::Test {
 protected:
  void start(const sim::Profile& profile, const std::string& policy = "omni") {
    rig = std::make_unique<Rig>(profile, policy);
    rig->recover();
    rig->write_all();
  }

  void restart() {
    EXPECT_EQ(rig->wrong_pages, 0U);
    rig = std::make_unique<Rig>(*rig, random());
    rig->recover();
  }

  void expect_read_only_and_readable(ReadOnly reason) {
    EXPECT_EQ(rig->read_all(), 0U);
    EXPECT_EQ(rig->health().read_only, reason);
    EXPECT_EQ(rig->write(0), Status::kWriteProtected);
    EXPECT_EQ(rig->read(0), Status::kSuccess);
    EXPECT_EQ(rig->trim(0, 8), Status::kWriteProtected);
    EXPECT_EQ(rig->read_all(), 0U);
    EXPECT_EQ(rig->wrong_pages, 0U);
    EXPECT_TRUE(rig->audit().lost_pages.empty());
  }

  bool turns_read_only(unsigned commands) {
    return rig->work(random, commands, 0, [&] { return is_read_only(rig->ftl()); });
  }

  std::mt19937_64 random{from_environment("OMNIFLASH_SEED", 1)};
  std::unique_ptr<Rig> rig;
};

TEST_F(Media, factory_bad_blocks_are_never_used) {
  start(roomy_profile({"bad_block_share=0.1"}));
  rig->work(random, 1500);
  const sim::Health health = rig->health();
  EXPECT_GT(health.factory_bad_blocks, 3U);
  EXPECT_EQ(health.bad_blocks, health.factory_bad_blocks);
  EXPECT_EQ(health.lifetime.failed_programs + health.lifetime.failed_erases, 0U);
  EXPECT_GT(health.least_erases, 0U);
  expect_whole(*rig);
}

TEST_F(Media, failed_programs_and_erases_retire_their_blocks_and_lose_nothing) {
  for (const char* policy : {"base", "ttflash", "omni"}) {
    SCOPED_TRACE(policy);
    start(roomy_profile({"registers=2"}), policy);
    for (unsigned round = 0; round < 12; ++round) {
      rig->work(random, 150);
      round % 3 == 2 ? rig->media().fail_next_erases(1) : rig->media().fail_next_programs(1);
    }
    rig->work(random, 300);
    rig->settle();
    const sim::Health health = rig->health();
    EXPECT_EQ(health.lifetime.failed_programs, 8U);
    EXPECT_EQ(health.lifetime.failed_erases, 4U);
    EXPECT_EQ(health.bad_blocks, 12U);
    EXPECT_EQ(rig->failed_writes, 0U);
    for (const auto plane : upto<4>()) EXPECT_EQ(rig->ftl().planes[plane].failing_blocks, 0U);
    expect_whole(*rig);
    restart();
    rig->work(random, 300);
    EXPECT_EQ(rig->health().bad_blocks, 12U);
    EXPECT_EQ(rig->health().lifetime.failed_programs, 8U);
    expect_whole(*rig);
  }
}

TEST_F(Media, failed_copyback_goes_to_another_block) {
  start(roomy_profile());
  rig->work(random, 1000);
  std::uint32_t failed = 0;
  rig->nand().observe([&](const FlashOp& op) {
    if (op.kind != FlashOpKind::kCopyback || failed == 3) return;
    if (op.target_page % 8 != 2 * failed) return;
    // NAND fails the program of a page that is not erased.
    spare_at(rig->card(), op.plane * rig->ftl().pages_per_plane + op.target_page).kind =
        PageKind::kData;
    ++failed;
  });
  rig->work(random, 1500);
  EXPECT_EQ(rig->health().lifetime.failed_programs, 3U);
  EXPECT_EQ(rig->health().bad_blocks, 3U);
  expect_whole(*rig);
}

TEST_F(Media, power_cuts_among_failures_lose_nothing) {
  start(roomy_profile());
  for (unsigned round = 0; round < 40; ++round) {
    rig->work(random, 60);
    if (round % 4 == 0) rig->media().fail_next_programs(1);
    if (round % 8 == 1) rig->media().fail_next_erases(1);
    std::uint64_t events = 1 + random() % 1500;
    rig->work(random, 1000, 0, [&] { return --events == 0; });
    restart();
    expect_whole(*rig);
  }
  EXPECT_GT(rig->health().bad_blocks, 5U);
}

TEST_F(Media, turns_read_only_when_spares_run_out) {
  start(roomy_profile());
  do {
    rig->media().fail_next_erases(1);
  } while (!turns_read_only(100));
  EXPECT_EQ(rig->health().spare_blocks, 0U);
  expect_read_only_and_readable(ReadOnly::kOutOfSpares);
  restart();
  expect_read_only_and_readable(ReadOnly::kOutOfSpares);
}

TEST_F(Media, drive_with_no_spare_block_turns_read_only_and_never_hangs) {
  for (unsigned round = 0; round < 30; ++round) {
    start(tiny_profile({round < 15 ? "export_share=0.33" : "export_share=0.2"}));
    do {
      rig->work(random, 10);
      round % 2 == 0 ? rig->media().fail_next_erases(1) : rig->media().fail_next_programs(1);
    } while (!turns_read_only(40) && !is_read_only(rig->ftl()));
    expect_read_only_and_readable(ReadOnly::kOutOfSpares);
  }
}

TEST_F(Media, dead_plane_or_channel_leaves_all_data_readable) {
  for (unsigned round = 0; round < 16; ++round) {
    SCOPED_TRACE(round);
    const auto kill = [&] {
      round % 2 == 0 ? rig->media().kill_plane(round / 2) : rig->media().kill_channel(round / 4);
    };
    start(roomy_profile({"planes_per_channel=2", round < 8 ? "suspend=true" : "registers=2"}),
          round % 3 == 0 ? "base" : "omni");
    std::uint64_t events = 20000 + random() % 20000;
    rig->work(random, 5000, 0, [&] { return --events == 0; });
    kill();
    rig->work(random, 200);
    EXPECT_EQ(rig->failed_reads, 0U);
    expect_read_only_and_readable(ReadOnly::kDeadPlane);
    rig = std::make_unique<Rig>(*rig, round);
    kill();
    rig->recover();
    expect_read_only_and_readable(ReadOnly::kDeadPlane);
    EXPECT_EQ(rig->health().dead_planes.size(), round % 2 + 1);
  }
}

TEST_F(Media, second_dead_plane_in_a_group_gives_errors) {
  start(roomy_profile());
  rig->media().kill_plane(0);
  rig->media().kill_plane(2);
  EXPECT_GT(rig->read_all(), 0U);
  EXPECT_EQ(rig->wrong_pages, 0U);
}

TEST_F(Media, read_repairs_a_bad_page_and_retires_its_block) {
  start(roomy_profile());
  rig->settle();
  const std::uint64_t page = locate(rig->card(), 0, 1);
  damage(rig->card(), page, Fault::kReadError);
  EXPECT_EQ(rig->audit().damaged_pages, 1U);
  EXPECT_EQ(rig->read(1), Status::kSuccess);
  rig->settle();
  EXPECT_EQ(rig->health().lifetime.repaired_pages, 1U);
  EXPECT_EQ(rig->card().tables().blocks[page / 8].state, ftl::BlockState::kRetired);
  expect_whole(*rig);
}

TEST_F(Media, repair_never_undoes_a_write_or_a_trim_that_races_it) {
  for (unsigned round = 0; round < 60; ++round) {
    if (round % 6 == 0) start(roomy_profile({"flush_share=0"}));
    rig->write(0, 3);
    rig->settle();
    damage(rig->card(), locate(rig->card(), 0, 1), Fault::kJunk);
    rig->read(1);
    for (unsigned wait = 0; wait < round % 5; ++wait) rig->read(3 + wait);
    round % 3 == 0 ? rig->write(1) : rig->trim(round % 3 - 1, 4 - round % 3);
    rig->settle();
    expect_whole(*rig);
  }
}

TEST_F(Media, page_near_the_ecc_limit_is_rewritten_and_its_block_kept) {
  start(roomy_profile());
  rig->settle();
  const std::uint64_t page = locate(rig->card(), 0, 1);
  spare_at(rig->card(), page).bit_errors = rig->ftl().config.ecc_bits;
  rig->read(1);
  rig->settle();
  EXPECT_NE(locate(rig->card(), 0, 1), page);
  EXPECT_EQ(rig->health().lifetime.refreshed_pages, 1U);
  EXPECT_EQ(rig->health().bad_blocks, 0U);
}

TEST_F(Media, idle_scrub_finds_damage_that_copyback_moved) {
  for (const std::uint32_t position : {0, 3}) {
    start(roomy_profile());
    rig->settle();
    const std::uint64_t page = locate(rig->card(), 0, position);
    damage(rig->card(), page, Fault::kJunk);
    ASSERT_TRUE(
        rig->work(random, 9000, 3, [&] { return locate(rig->card(), 0, position) != page; }));
    EXPECT_EQ(rig->audit().damaged_pages, 1U);
    EXPECT_EQ(rig->health().lifetime.scrubbed_pages, 0U) << "the host was never idle";
    rig->drain();
    rig->settle();
    EXPECT_EQ(rig->health().lifetime.repaired_pages, 1U);
    EXPECT_TRUE(rig->audit().clean());
  }
}

// The host is never idle and rewrites only a part of the drive, so the rest is moved by GC alone.
TEST_F(Media, a_drive_worn_out_with_no_scrub_turns_read_only_with_all_its_data) {
  const std::pair<const char*, const char*> kinds[] = {
      {"omni", "registers=1"}, {"omni", "suspend=true"},    {"ttflash", "registers=2"},
      {"base", "registers=2"}, {"preempt", "suspend=true"}, {"nogc", "registers=1"}};
  for (const auto& [policy, change] : kinds) {
    SCOPED_TRACE(std::string(policy) + " " + change);
    start(roomy_profile({"rated_erases=20", "export_share=0.4", "planes_per_channel=2", change}),
          policy);
    const auto is_over = [&] { return is_read_only(rig->ftl()); };
    std::uint32_t most_errors = 0;
    while (!is_over()) {
      std::uint64_t events = 1 + random() % 60000;
      rig->work(random, 5000, rig->capacity() / 4, [&] { return --events == 0 || is_over(); });
      EXPECT_EQ(rig->failed_reads, 0U);
      restart();
      for (std::uint32_t stripe = 0; stripe < rig->capacity() / 12; ++stripe) {
        most_errors =
            std::max(most_errors, spare_at(rig->card(), locate(rig->card(), stripe, 3)).bit_errors);
      }
    }
    EXPECT_GT(most_errors, rig->ftl().config.ecc_bits / 10);
    EXPECT_LT(most_errors, rig->ftl().config.ecc_bits * 2 / 3);
    EXPECT_GT(rig->health().mean_erases, 12);
    expect_read_only_and_readable(ReadOnly::kOutOfSpares);
  }
}

TEST_F(Media, damaged_page_in_the_buffer_gives_an_error) {
  start(tiny_profile());
  rig->settle();
  const std::uint32_t page = rig->capacity() - 1;
  const ftl::Buffered entry = find_buffered(rig->ftl(), ftl::StripeId{page / 3});
  rig->card().memory()[slot_page(rig->ftl(), newest_slot(rig->ftl(), entry, page % 3))] ^=
      std::byte{1};
  EXPECT_EQ(rig->read(page), Status::kUnrecoveredRead);
  EXPECT_EQ(rig->audit().lost_pages, std::vector{page});
}

TEST_F(Media, audit_finds_a_wrong_map_and_wrong_parity) {
  start(tiny_profile());
  rig->settle();
  const std::uint64_t parity = locate(rig->card(), 0, 3);
  data_at(rig->card(), parity)[9] ^= std::byte{1};
  spare_at(rig->card(), parity).crc = sim::crc32c_of(data_at(rig->card(), parity), kPageBytes);
  EXPECT_EQ(rig->audit().damaged_pages, 1U);
  rig->card().tables().owners[locate(rig->card(), 1, 0)] = 0;
  EXPECT_GT(rig->audit().map_errors, 0U);
}

}  // namespace
}  // namespace omniflash::test
