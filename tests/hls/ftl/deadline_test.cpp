// Deadlines and GC windows, held against what the drive then does.
#include <gtest/gtest.h>

#include "tests/hls/ftl/collecting.hpp"

namespace omniflash::test {
namespace {

constexpr Deadline kWatch{1, kDeadlineAdvisory};

TestDrive::Ended read_within(TestDrive& drive, std::uint32_t page, Deadline deadline) {
  return drive.finish(drive.start(Opcode::kRead, page, 1, deadline));
}

void expect_predicted(const TestDrive::Ended& read, double within_share = 0) {
  EXPECT_EQ(read.status, Status::kSuccess);
  const auto latency = static_cast<double>(read.latency);
  EXPECT_NEAR(static_cast<double>(remaining_ns_of(read.result)), latency,
              3.5 * kUs + within_share * latency);
}

TEST(Deadline, an_idle_read_is_refused_at_once_below_its_sense_and_transfer) {
  TestDrive drive("omni", little());
  drive.write(0, 7);
  drive.settle();
  const TestDrive::Ended refused = read_within(drive, 3, {140 * kUs, 0});
  EXPECT_EQ(refused.status, Status::kBusy);
  EXPECT_EQ(remaining_ns_of(refused.result), 142 * kUs);
  EXPECT_LT(refused.latency, 2 * kUs);
  EXPECT_EQ(drive.ftl().counters.busy_reads, 1U);
  EXPECT_EQ(drive.ftl().counters.read_pages, 0U);
  EXPECT_EQ(read_within(drive, 3, {142 * kUs, 0}).status, Status::kSuccess);
  EXPECT_EQ(read_within(drive, 100, {5 * kUs, 0}).status, Status::kSuccess) << "never written";
  EXPECT_NE(read_within(drive, 3, kWatch).result & kResultLate, 0U);
  EXPECT_EQ(read_within(drive, 3, {1, 4}).status, Status::kInvalidField);
  EXPECT_EQ(drive.wrong_pages, 0U);
}

TEST(Deadline, behind_a_collection_the_time_remaining_is_what_the_read_then_takes) {
  for (const char* policy : {"base", "preempt", "pb", "ttflash", "omni"}) {
    SCOPED_TRACE(policy);
    TestDrive drive(policy, little());
    const Collecting gc = start_collecting(drive);
    const bool waits = policy == std::string("base") || policy == std::string("pb");
    EXPECT_EQ(read_within(drive, gc.page, {2000 * kUs, 0}).status,
              waits ? Status::kBusy : Status::kSuccess);
    expect_predicted(read_within(drive, gc.page, kWatch));
  }
}

TEST(Deadline, fast_fail_refuses_for_gc_on_the_plane_or_its_channel_and_for_nothing_else) {
  for (const char* policy : {"base", "pb"}) {
    TestDrive drive(policy, little());
    const Collecting gc = start_collecting(drive);
    const ftl::Ftl& ftl = drive.ftl();
    const auto elsewhere = [&](bool same_channel) {
      return find_page(ftl, [&](auto, ftl::PlaneId plane) {
        return plane != gc.plane &&
               (ftl.plane(plane).channel == ftl.plane(gc.plane).channel) == same_channel;
      });
    };
    EXPECT_EQ(read_within(drive, gc.page, kFastFail).status, Status::kBusy);
    EXPECT_EQ(read_within(drive, elsewhere(false), kFastFail).status, Status::kSuccess);
    EXPECT_EQ(read_within(drive, elsewhere(true), kFastFail).status,
              ftl.traits.blocks_channel ? Status::kBusy : Status::kSuccess);
  }
}

TEST(Deadline, a_burst_is_predicted_from_the_reads_ahead_of_each) {
  for (const char* registers : {"registers=1", "registers=2"}) {
    for (const std::uint32_t pages : {1U, 64U}) {
      SCOPED_TRACE(testing::Message() << registers << ", pages " << pages);
      TestDrive drive("pb", little({"stripe_width=0", registers}));
      drive.write_all();
      drive.settle();
      std::vector<std::uint16_t> reads(40);
      for (std::uint32_t i = 0; i < reads.size(); ++i) {
        reads[i] = drive.start(Opcode::kRead, pages == 1 ? i * 16 : i * 64, pages, kWatch);
      }
      for (const std::uint16_t id : reads) expect_predicted(drive.finish(id), pages == 1 ? 0 : 0.1);
    }
  }
}

struct Collected {
  std::size_t inside = 0;
  std::size_t outside = 0;
  std::uint64_t forced = 0;
};

// The drive is the second of four, under random writes and reads.
Collected collect_in_turns(const std::string& policy, Nanos gap, std::vector<std::string> changes) {
  changes.insert(changes.begin(), {"blocks_per_plane=32", "pages_per_block=16"});
  TestDrive drive(policy, changes);
  drive.write_all();
  drive.settle();
  const Nanos window = kUs * drive.run(window_command({0, 0, 4, 1})).result;
  const Nanos origin = drive.backend.device().now();
  const std::uint64_t forced_before = drive.ftl().counters.forced_collections;
  drive.backend.controller().record_collections();
  std::mt19937_64 random(2);
  for (int i = 0; i < 3000; ++i) {
    drive.write(random() % drive.capacity());
    if (gap != 0) drive.read(random() % drive.capacity());
    drive.idle(gap);
  }
  EXPECT_EQ(drive.wrong_pages, 0U);
  Collected found{.forced = drive.ftl().counters.forced_collections - forced_before};
  for (const sim::CollectionRecord& gc : drive.backend.controller().collections()) {
    const Nanos turn = (gc.start + kUs - origin) / window;
    ++(turn % 4 == 1 && (gc.end - origin) / window == turn ? found.inside : found.outside);
  }
  return found;
}

TEST(GcWindow, every_collection_begins_and_ends_in_the_drives_turn) {
  for (const char* policy : {"base", "pb", "ttflash", "omni"}) {
    for (const char* suspend : {"suspend=false", "suspend=true"}) {
      const Collected found = collect_in_turns(policy, 40'000 * kUs, {suspend});
      EXPECT_GT(found.inside, 100U) << policy;
      EXPECT_EQ(found.outside + found.forced, 0U) << policy << " " << suspend;
    }
  }
}

TEST(GcWindow, only_a_forced_collection_ignores_it) {
  const Collected found = collect_in_turns("pb", 0, {});
  EXPECT_GT(found.outside, 0U);
  EXPECT_LE(found.outside, found.forced);
}

}  // namespace
}  // namespace omniflash::test
