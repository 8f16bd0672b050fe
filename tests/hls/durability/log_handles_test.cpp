// Placement handles on the log layout. The sweep of power cuts has them too.
#include <gtest/gtest.h>

#include <set>

#include "tests/hls/durability/log_rig.hpp"

namespace omniflash::test {
namespace {

using namespace ftl::log;

constexpr std::uint32_t kStripePages = 18;
constexpr std::uint32_t kUnitPages = 2 * kStripePages;

sim::Profile roomy_profile() { return tiny_log_profile(kRoomForHandles); }

// So that a cut spoils no stripe, and finds the counts up to date.
void come_to_rest(Rig& rig) {
  rig.settle();
  rig.card();
}

// The superblocks that hold every `step`th page below `end`.
std::set<std::uint32_t> units_of(Rig& rig, std::uint32_t first, std::uint32_t end,
                                 std::uint32_t step = 1) {
  rig.settle();
  const sim::LogTables tables(rig.card());
  std::set<std::uint32_t> units;
  for (std::uint32_t page = first; page < end; page += step) {
    EXPECT_TRUE(is_on_flash(tables.look_up(page))) << page;
    units.insert(tables.geometry.superblock_of(unit_of(tables.look_up(page))));
  }
  return units;
}

PlacementHandle by_thirds(std::uint32_t page) { return page % 3; }

void expect_apart(Rig& rig, std::uint32_t pages) {
  std::set<std::uint32_t> all;
  for (std::uint32_t handle = 0; handle < 3; ++handle) {
    for (const std::uint32_t unit : units_of(rig, handle, pages, 3)) {
      EXPECT_TRUE(all.insert(unit).second) << "two handles share superblock " << unit;
    }
  }
}

TEST(LogHandles, the_buffer_limits_how_many_there_are) {
  const auto offered = [](const char* buffer) {
    std::vector<std::string> changes = kRoomForHandles;
    changes.emplace_back(buffer);
    Rig rig(tiny_log_profile(changes), "omni");
    rig.recover();
    return rig.placement().handles;
  };
  EXPECT_EQ(offered("buffer_bytes=360KiB"), 1U);  // five stripes
  EXPECT_EQ(offered("buffer_bytes=504KiB"), 3U);
}

TEST(LogHandles, keep_their_pages_apart_even_if_the_power_fails_while_they_are_buffered) {
  for (const char* policy : {"conventional", "omni"}) {
    Rig before(roomy_profile(), policy);
    before.handle_for = by_thirds;
    before.recover();
    const std::uint32_t cut_at = 3 * (kStripePages + 7);
    for (std::uint32_t page = 0; page < cut_at; ++page) before.write(page);
    come_to_rest(before);
    Rig rig(before, 1);
    rig.recover();
    for (std::uint32_t page = cut_at; page < 3 * kUnitPages; ++page) rig.write(page);
    expect_apart(rig, 3 * kUnitPages);
    EXPECT_EQ(units_of(rig, 1, 3 * kUnitPages, 3).size(), 1U) << "it left its open superblock";
    expect_whole(rig);
  }
}

TEST(LogHandles, one_that_the_drive_lacks_is_the_default) {
  Rig rig(roomy_profile(), "omni");
  rig.recover();
  const std::uint32_t handles = rig.placement().handles;
  rig.handle_for = [&](std::uint32_t page) { return page % 2 == 0 ? handles : 0xFFFF; };
  for (std::uint32_t page = 0; page < 5; ++page) EXPECT_EQ(rig.write(page), Status::kSuccess);
  EXPECT_EQ(rig.placement().available_pages[0], kUnitPages - 5);
}

TEST(LogHandles, an_update_writes_out_the_buffer_and_begins_an_empty_unit) {
  Rig rig(roomy_profile(), "omni");
  rig.handle_for = [](std::uint32_t) { return 2; };
  rig.recover();
  rig.write(0, 5);
  EXPECT_EQ(rig.placement().unit_pages, kUnitPages);
  EXPECT_EQ(rig.placement().available_pages[2], kUnitPages - 5);
  EXPECT_EQ(rig.update(2), Status::kSuccess);
  EXPECT_EQ(rig.placement().available_pages[2], kUnitPages);
  for (std::uint32_t page = 5; page < 5 + kStripePages + 1; ++page) rig.write(page);
  EXPECT_NE(units_of(rig, 0, 5), units_of(rig, 5, 5 + kStripePages));
  EXPECT_EQ(rig.placement().available_pages[2], kUnitPages - kStripePages - 1);
  expect_whole(rig);
}

TEST(LogHandles, the_counts_are_the_nands_and_outlast_a_cut) {
  Rig before(roomy_profile(), "omni");
  std::uint64_t programs = 0;
  std::uint64_t erases = 0;
  before.nand().observe([&](const FlashOp& op) {
    programs += op.kind == FlashOpKind::kProgram ? 1 : 0;
    erases += op.kind == FlashOpKind::kErase ? 1 : 0;
  });
  before.recover();
  for (int pass = 0; pass < 6; ++pass) before.write_all();
  come_to_rest(before);
  Rig rig(before, 1);
  rig.recover();
  const PlacementStatus status = rig.placement();
  EXPECT_GT(erases, 0U);
  EXPECT_EQ(status.written_pages, 6 * rig.capacity());
  EXPECT_EQ(status.programmed_pages, programs * 6);
  EXPECT_EQ(status.erased_pages, erases * 12);
}

TEST(LogHandles, wear_levelling_moves_their_pages_only_once_the_host_has_had_time_to) {
  Rig rig(roomy_profile(), "conventional");
  rig.handle_for = [](std::uint32_t page) { return page < 2 * kUnitPages ? 1 : 2; };
  rig.recover();
  rig.write_all();
  const std::set<std::uint32_t> cold = units_of(rig, 2 * kUnitPages, 10 * kUnitPages);
  const auto churn = [&](std::uint32_t units) {
    for (std::uint32_t count = 0; count < units * kUnitPages / 4; ++count) {
      rig.write(count * 4 % (2 * kUnitPages), 4);
    }
    rig.settle();
  };
  churn(80);  // the spread is 3, and there are 32 superblocks
  EXPECT_GT(rig.health().most_erases, 3U);
  EXPECT_EQ(rig.ftl().counters.wear_moves, 0U);
  EXPECT_EQ(units_of(rig, 2 * kUnitPages, 10 * kUnitPages), cold);
  churn(40);
  EXPECT_GT(rig.ftl().counters.wear_moves, 0U);
}

// The chain gives up one group after another, while they hold GC's pages.
TEST(LogHandles, may_all_come_into_use_on_a_full_drive) {
  for (const char* policy : {"omni", "omni-mida"}) {
    std::mt19937_64 random(1);
    Rig rig(roomy_profile(), policy);
    rig.recover();
    rig.write_all();
    const std::uint32_t handles = rig.placement().handles;
    ASSERT_EQ(handles, 6U);
    for (std::uint32_t used = 1; used <= handles; ++used) {
      rig.handle_for = [&](std::uint32_t) { return random() % used; };
      rig.work(random, 500);
    }
    EXPECT_EQ(rig.failed_writes, 0U);
    expect_whole(rig);
  }
}

}  // namespace
}  // namespace omniflash::test
