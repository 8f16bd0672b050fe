// The FTL at the edges of its space: full drives, useless victims, trims and wear.
#include <algorithm>

#include "sim/profile/ftl_config.hpp"
#include "tests/hls/ftl/collecting.hpp"

namespace omniflash::test {
namespace {

void overwrite_at_random(TestDrive& drive, std::uint32_t writes, std::uint32_t below) {
  std::mt19937_64 random(3);
  while (writes-- > 0) ASSERT_EQ(drive.write(random() % below).status, Status::kSuccess);
}

void expect_intact(TestDrive& drive) {
  drive.read_all();
  drive.settle();
  drive.read_all();
  EXPECT_EQ(drive.wrong_pages, 0U);
  const Counters& counted = drive.ftl().counters;
  EXPECT_EQ(drive.nand().counts().programs, counted.host_programs + counted.gc_programs +
                                                counted.parity_programs +
                                                counted.metadata_programs);
}

// No profile gives a threshold that is out of reach, but a drive that loses blocks comes to one.
void always_want_space(TestDrive& drive) { drive.ftl().config.gc_below_blocks = 14; }

TEST(Space, completely_full_drive_slows_down_and_fails_no_write) {
  for (const std::string& policy : sim::policy_names()) {
    // 63 of the 64 pages that a plane has outside its two free and two open blocks.
    TestDrive drive(policy, {"planes_per_channel=1", "blocks_per_plane=12", "pages_per_block=8",
                             "export_share=0.57421875", "buffer_bytes=32KiB"});
    ASSERT_EQ(ftl::spare_pages_per_plane(drive.ftl().config), 1);
    drive.write_all();
    overwrite_at_random(drive, 3 * drive.capacity(), drive.capacity());
    expect_intact(drive);
    EXPECT_GT(drive.ftl().counters.erased_blocks, 200U) << policy;
  }
}

TEST(Space, smallest_geometry_works_under_every_policy) {
  for (const std::string& policy : sim::policy_names()) {
    const bool rain = sim::policy_traits(policy).uses_rain;
    TestDrive drive(policy,
                    {rain ? "channels=2" : "channels=1", rain ? "stripe_width=2" : "stripe_width=0",
                     "planes_per_channel=1", "blocks_per_plane=5", "pages_per_block=2",
                     rain ? "export_share=0.05" : "export_share=0.1", "buffer_bytes=4KiB"});
    ASSERT_EQ(drive.capacity(), 1U);
    for (int i = 0; i < 100; ++i) {
      i % 7 == 6 ? drive.trim(0, 1) : drive.write(0);
      drive.read(0);
    }
    expect_intact(drive);
    EXPECT_GT(drive.ftl().counters.erased_blocks, 30U) << policy;
  }
}

TEST(Space, blocks_that_are_all_valid_are_never_collected) {
  TestDrive drive("ttflash", little());
  always_want_space(drive);
  drive.write_all();
  drive.settle();
  ASSERT_LT(drive.ftl().planes[0].free_blocks, drive.ftl().config.gc_below_blocks);
  const std::uint64_t rewritten_parity =
      drive.ftl().counters.parity_programs - drive.ftl().striping.stripes;
  const Counters before = drive.ftl().counters;
  EXPECT_LE(before.victim_valid_pages, before.erased_blocks * 30);
  EXPECT_LE(before.erased_blocks * 2, rewritten_parity) << "each must have freed two pages or more";
  drive.read_all();
  drive.settle();
  EXPECT_EQ(drive.ftl().counters.erased_blocks, before.erased_blocks);
}

TEST(Space, victim_that_frees_almost_nothing_waits_until_it_frees_more) {
  TestDrive drive("pb", little({"stripe_width=0"}));
  always_want_space(drive);
  drive.write_all();
  drive.settle();
  EXPECT_EQ(drive.ftl().counters.erased_blocks, 0U);
  drive.trim(0, 1);
  drive.settle();
  EXPECT_EQ(drive.ftl().counters.erased_blocks, 0U);
  drive.trim(16, 1);  // a second page of the same block: a sixteenth of it
  drive.settle();
  EXPECT_EQ(drive.ftl().counters.erased_blocks, 1U);
  EXPECT_EQ(drive.ftl().counters.gc_programs, 30U);
}

TEST(Space, trim_during_a_collection_spares_the_copies_and_stays_trimmed) {
  TestDrive drive("ttflash", little());
  start_collecting(drive);
  const std::uint64_t copies = drive.ftl().counters.gc_programs;
  drive.trim(0, drive.capacity());
  expect_intact(drive);
  EXPECT_EQ(drive.ftl().counters.gc_programs, copies + 1) << "only the copy that was under way";
  for (std::uint32_t block = 0; block < 16 * 16; ++block)
    EXPECT_EQ(drive.ftl().blocks[block].valid, 0U);
}

TEST(Space, write_that_overtakes_the_copy_of_its_page_wins) {
  TestDrive drive("omni", little());
  const ftl::PlaneId id = start_collecting(drive).plane;
  const ftl::Ftl& ftl = drive.ftl();
  const ftl::BlockId victim = ftl.plane(id).gc.victim;
  for (std::uint32_t offset = 0; offset < 32; ++offset) {
    const std::uint32_t member = raw(drive.tables().owner_of(id, page_in(ftl, victim, offset)));
    if (member != ftl::kNone && member % 8 != 7) drive.write(member / 8 * 7 + member % 8);
  }
  expect_intact(drive);
}

std::uint32_t wear_spread_after_hot_writes(const std::string& allowed) {
  TestDrive drive("pb",
                  {"channels=1", "planes_per_channel=1", "stripe_width=0", "blocks_per_plane=16",
                   "pages_per_block=8", "buffer_bytes=4KiB", "wear_spread=" + allowed});
  drive.write_all();
  overwrite_at_random(drive, 6000, 8);
  expect_intact(drive);
  const auto [least, most] =
      std::ranges::minmax(std::span(drive.tables().blocks, 16), {}, &ftl::Block::erase_count);
  return most.erase_count - least.erase_count;
}

TEST(Space, wear_levelling_moves_cold_data_off_unworn_blocks) {
  EXPECT_GT(wear_spread_after_hot_writes("0"), 60U);
  EXPECT_LE(wear_spread_after_hot_writes("8"), 12U);
}

TEST(Space, saturating_reads_do_not_starve_a_writer) {
  TestDrive drive("omni", little({"buffer_bytes=4KiB"}));
  drive.write_all();
  drive.settle();
  const std::uint64_t programs = drive.ftl().counters.parity_programs;
  std::vector<std::uint16_t> reads(16);
  for (std::uint16_t& read : reads) read = drive.start(Opcode::kRead, 112, 56);
  drive.start(Opcode::kWrite, 0, 3);
  for (int i = 0; i < 400; ++i) {
    drive.finish(reads[i % 16]);
    reads[i % 16] = drive.start(Opcode::kRead, 112, 56);
  }
  EXPECT_GE(drive.ftl().counters.parity_programs, programs + 2);
}

}  // namespace
}  // namespace omniflash::test
