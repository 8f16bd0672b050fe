// What each policy adds to the one before.
#include "hls/ftl/policies/gtr.hpp"
#include "host/replay/replay.hpp"
#include "tests/hls/ftl/collecting.hpp"

namespace omniflash::test {
namespace {

// Eight copybacks of 840 µs, less the one under way, and an erase.
constexpr Nanos kLongWait = 7 * 840 * kUs + 2000 * kUs;
constexpr Nanos kNoWait = 145 * kUs;

std::uint32_t page_on_same_channel(const ftl::Ftl& ftl, ftl::PlaneId plane) {
  return find_page(ftl, [&](auto, auto other) {
    return other != plane && ftl.plane(other).channel == ftl.plane(plane).channel;
  });
}

TEST(Policies, base_blocks_every_plane_on_the_channel) {
  TestDrive drive("base", little({"stripe_width=0"}));
  const Collecting gc = start_collecting(drive);
  const auto read = drive.read(page_on_same_channel(drive.ftl(), gc.plane));
  EXPECT_GT(read.latency, kLongWait);
  EXPECT_TRUE(read.met_gc);
}

TEST(Policies, pb_blocks_only_the_plane) {
  TestDrive drive("pb", little());
  const Collecting gc = start_collecting(drive);
  const auto beside = drive.read(page_on_same_channel(drive.ftl(), gc.plane));
  EXPECT_LT(beside.latency, kNoWait);
  EXPECT_FALSE(beside.met_gc);
  EXPECT_GT(drive.read(gc.page).latency, kLongWait - kNoWait);
  EXPECT_EQ(drive.wrong_pages, 0U);
}

TEST(Policies, preempt_waits_for_one_copyback) {
  TestDrive drive("preempt", little({"stripe_width=0"}));
  const Collecting gc = start_collecting(drive);
  const auto read = drive.read(gc.page);
  EXPECT_LT(read.latency, 840 * kUs + kNoWait);
  EXPECT_TRUE(read.met_gc);
  EXPECT_TRUE(is_collecting(drive.ftl().plane(gc.plane)));
}

TEST(Policies, gtr_regenerates_the_blocked_page) {
  TestDrive drive("gtr", little());
  const Collecting gc = start_collecting(drive);
  const auto read = drive.read(gc.page);
  EXPECT_LT(read.latency, kNoWait);
  EXPECT_FALSE(read.met_gc);
  EXPECT_EQ(drive.ftl().counters.regenerated_pages, 1U);
  EXPECT_EQ(drive.wrong_pages, 0U);
}

TEST(Policies, gtr_waits_for_a_collection_that_is_nearly_done) {
  ftl::StripeView stripe{
      .wanted = 1, .mapped = 0xFF, .timing = {.read_ns = 40000, .transfer_ns = 100000}};
  stripe.member[0] = {.collecting = true, .gc_remaining = 3 * 140000};
  for (const int busy : {1, 2, 3}) stripe.member[busy].channel_busy = true;
  EXPECT_EQ(ftl::GcTolerantRead::to_regenerate(stripe), 0U);
  stripe.wanted = 3;  // a channel that the read uses anyway is no extra cost
  EXPECT_EQ(ftl::GcTolerantRead::to_regenerate(stripe), 1U);
  stripe.member[7].collecting = true;
  EXPECT_EQ(ftl::GcTolerantRead::to_regenerate(stripe), 0U) << "one parity cuts one tail";
}

// Another page of the stripe that holds `page`.
std::uint32_t sibling_of(std::uint32_t page) { return page % 7 == 0 ? page + 1 : page - 1; }

TEST(Policies, regenerates_while_stripe_is_half_flushed) {
  TestDrive drive("ttflash", little());
  const Collecting gc = start_collecting(drive);
  const std::uint64_t programs = drive.ftl().counters.host_programs;
  drive.write(sibling_of(gc.page));
  ASSERT_TRUE(drive.idle_until([&] { return drive.ftl().counters.host_programs > programs; }));
  ASSERT_EQ(drive.ftl().occupied_slots, 1U) << "the new data is on flash, and its parity is not";
  drive.read(gc.page);
  EXPECT_EQ(drive.ftl().counters.regenerated_pages, 1U);
  EXPECT_EQ(drive.wrong_pages, 0U);
}

TEST(Policies, regenerates_from_a_partly_trimmed_stripe) {
  TestDrive drive("ttflash", little());
  const Collecting gc = start_collecting(drive);
  drive.trim(sibling_of(gc.page), 1);
  drive.read(gc.page);
  ASSERT_TRUE(drive.idle_until([&] { return drive.ftl().occupied_slots == 0; }));
  drive.read(gc.page / 7 * 7, 7);
  EXPECT_EQ(drive.ftl().counters.regenerated_pages, 2U);
  EXPECT_EQ(drive.wrong_pages, 0U);
}

// Five new pages make it cheapest to read the other two, and one of those is behind the collection.
Nanos flush_time_beside_collection(const std::string& policy) {
  TestDrive drive(policy, little({"buffer_bytes=64KiB"}));
  const ftl::PlaneId collecting = start_collecting(drive).plane;
  const std::uint32_t first = find_page(
      drive.ftl(), [&](auto page, auto plane) { return plane == collecting && page % 7 == 0; });
  drive.ftl().config.flush_above_pages = 16;
  drive.write(first + 2, 5);
  drive.ftl().config.flush_above_pages = 0;
  const Nanos began = drive.clock.now();
  drive.read(first + 2);
  EXPECT_TRUE(drive.idle_until([&] { return drive.ftl().occupied_slots == 0; }));
  const Nanos took = drive.clock.now() - began;
  drive.read(first, 7);
  EXPECT_EQ(drive.wrong_pages, 0U);
  return took;
}

TEST(Policies, tolerant_flush_updates_parity_without_the_blocked_page) {
  EXPECT_GT(flush_time_beside_collection("rgc"), kLongWait);
  EXPECT_LT(flush_time_beside_collection("ttflash"), 2000 * kUs);
}

TEST(Policies, pages_that_wait_for_a_collection_hold_up_no_other_flush) {
  TestDrive drive("ttflash", little());
  const Collecting gc = start_collecting(drive);
  const ftl::Ftl& ftl = drive.ftl();
  const std::uint32_t stripes_per_turn = ftl.striping.groups * ftl.striping.width;
  // More than the group's room for flushes, and all for the collecting plane.
  for (std::uint32_t i = 0; i < 20; ++i) drive.write(gc.page + i * 7 * stripes_per_turn);
  const std::uint32_t other = sibling_of(gc.page) + 21 * 7 * stripes_per_turn;
  const std::uint64_t programs = ftl.counters.host_programs;
  drive.write(other);
  ASSERT_TRUE(drive.idle_until([&] { return ftl.counters.host_programs > programs; }));
  EXPECT_TRUE(is_collecting(ftl.plane(gc.plane)));
}

TEST(Policies, tolerant_flush_evicts_full_stripes_before_older_partial_ones) {
  for (const std::string policy : {"rgc", "ttflash"}) {
    TestDrive drive(policy, {"buffer_bytes=40KiB"});
    drive.write(0);
    drive.write(70, 7);
    drive.write(140);
    drive.settle();
    EXPECT_EQ(drive.ftl().counters.host_programs, policy == "rgc" ? 1U : 7U);
  }
}

TEST(Policies, omni_reads_around_a_program) {
  for (const std::string policy : {"ttflash", "omni"}) {
    TestDrive drive(policy, little());
    drive.write_all();
    drive.settle();
    const ftl::Plane& plane = drive.ftl().plane(plane_of(drive.ftl(), 0));
    drive.write(7 * 16);
    ASSERT_TRUE(drive.idle_until([&] { return plane.array == ftl::ArrayUse::kProgram; }));
    EXPECT_EQ(drive.read(0).latency < kNoWait, policy == "omni");
    EXPECT_EQ(drive.wrong_pages, 0U);
  }
}

TEST(Policies, omni_suspends_an_erase_where_it_cannot_regenerate_sooner) {
  TestDrive drive("omni", little({"suspend=true"}));
  const Collecting gc = start_collecting(drive);
  ASSERT_TRUE(
      drive.idle_until([&] { return drive.ftl().plane(gc.plane).array == ftl::ArrayUse::kErase; }));
  EXPECT_LT(drive.read(gc.page).latency, 20 * kUs + kNoWait);
  EXPECT_EQ(drive.ftl().counters.suspensions, 1U);
  EXPECT_EQ(drive.wrong_pages, 0U);
}

Counters run_writes(const std::string& policy, Nanos gap, std::vector<std::string> changes = {}) {
  sim::Trace trace;
  std::mt19937_64 random(2);
  for (Nanos i = 0; i < 12000; ++i) {
    trace.requests.push_back(
        {i * gap, random() % 5000 * 7 * kPageBytes, 7 * kPageBytes, sim::TraceOp::kWrite});
  }
  changes.emplace_back("export_share=0.4");
  return replay(trace, {sim::load_profile("small", changes), policy}).counters;
}

TEST(Policies, rgc_keeps_collections_apart_until_space_runs_short) {
  EXPECT_GT(run_writes("gtr", 20000 * kUs).overlapped_collections, 0U);
  const Counters gentle = run_writes("rgc", 20000 * kUs);
  EXPECT_GT(gentle.erased_blocks, 1000U);
  EXPECT_EQ(gentle.overlapped_collections, 0U);
  const Counters flat_out = run_writes("ttflash", 0);
  EXPECT_GT(flat_out.overlapped_collections, 0U);
  EXPECT_LE(flat_out.overlapped_collections, flat_out.forced_collections);
}

TEST(Policies, wide_drive_rotates_in_each_of_its_groups) {
  const std::vector<std::string> wide = {"channels=32", "planes_per_channel=1", "stripe_width=8"};
  TestDrive drive("ttflash", wide);
  const ftl::Striping& striping = drive.ftl().striping;
  ASSERT_EQ(striping.groups, 4U);
  std::vector<int> parity_pages(32);
  for (std::uint32_t stripe = 0; stripe < 320; ++stripe) {
    ++parity_pages[raw(striping.plane_of(striping.place(ftl::StripeId{stripe}), 7))];
  }
  EXPECT_EQ(parity_pages, std::vector<int>(32, 10));
  EXPECT_EQ(run_writes("ttflash", 10000 * kUs, wide).overlapped_collections, 0U);
}

}  // namespace
}  // namespace omniflash::test
