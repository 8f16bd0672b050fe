// Bad pages, bad blocks and dead dies on the log layout.
#include <gtest/gtest.h>

#include "tests/hls/durability/log_rig.hpp"

namespace omniflash::test {
namespace {

using ftl::raw;

enum class Target { kOwn, kNeighbour, kParity };
enum class MetBy { kRead, kGc, kRecovery, kOffload, kRepair };

struct Wound {
  Target target;
  Fault fault;
  Part part;
};

// Page 0 or another member of its column, as the store numbers it.
std::uint64_t page_of(Rig& rig, Target target) {
  const sim::LogTables tables(rig.card());
  const ftl::log::Unit unit = unit_of(tables.look_up(0));
  const ftl::log::Place place = tables.geometry.locate(unit);
  const ftl::Members members = tables.superblocks[place.superblock].members;
  const std::uint32_t parity = tables.geometry.parity_member(place.superblock, place.row, members);
  std::uint32_t member = target == Target::kParity ? parity : place.member;
  if (target == Target::kNeighbour)
    member = ftl::lowest(members & ~ftl::bit(parity) & ~ftl::bit(member));
  return tables.store_page(
      ftl::log::Unit(raw(unit) + (member - place.member) * tables.geometry.columns));
}

void fill(Rig& rig) {
  rig.recover();
  rig.write_all();
  rig.settle();
}

void meet(const std::vector<Wound>& wounds, MetBy how) {
  auto rig = std::make_unique<Rig>(tiny_log_profile({"wear_spread=1"}), "omni");
  fill(*rig);
  bool own_is_hit = false;
  for (const Wound& wound : wounds) {
    damage(rig->card(), page_of(*rig, wound.target), wound.fault, wound.part);
    own_is_hit = own_is_hit || wound.target == Target::kOwn;
  }
  const sim::Audit found = rig->audit();
  ASSERT_EQ(found.damaged_pages, wounds.size());
  const bool is_lost = own_is_hit && wounds.size() == 2;
  EXPECT_EQ(std::ranges::count(found.lost_pages, 0U), is_lost ? 1 : 0);

  std::mt19937_64 random(1);
  const auto where = [&] { return sim::LogTables(rig->card()).look_up(0); };
  const ftl::log::Location before = where();
  if (how == MetBy::kRecovery) {
    rig = std::make_unique<Rig>(*rig, 1);
    rig->recover();
  }
  if (how == MetBy::kRepair) rig->request_repairs(found.damaged_stripes);
  while (how == MetBy::kGc && where() == before) rig->work(random, 50, 36);
  if (how == MetBy::kRepair) rig->settle();
  EXPECT_EQ((how == MetBy::kOffload ? rig->offload(0, 1) : rig->read(0)) != Status::kSuccess,
            is_lost);

  EXPECT_EQ(rig->read_all(), found.lost_pages.size());
  rig->settle();
  const sim::Audit after = rig->audit();
  EXPECT_EQ(after.lost_pages, found.lost_pages);
  const bool was_noticed =
      how == MetBy::kGc || how == MetBy::kRepair || wounds.front().target != Target::kParity;
  EXPECT_EQ(after.damaged_pages, was_noticed ? 0U : 1U);
  for (const std::uint32_t page : after.lost_pages) rig->write(page);
  EXPECT_EQ(rig->read_all(), 0U);
  EXPECT_EQ(rig->wrong_pages, 0U);
  EXPECT_EQ(rig->audit().map_errors, 0U);
}

TEST(LogFaultMatrix, one_bad_unit_is_rebuilt_and_two_give_an_error_and_never_wrong_data) {
  std::vector<Wound> wounds;
  for (const Target target : {Target::kOwn, Target::kNeighbour, Target::kParity}) {
    for (const Fault fault : kFaults) {
      for (const Part part : {Part::kPage, Part::kSpare}) wounds.push_back({target, fault, part});
    }
  }
  const CutSample sample(24);
  std::uint64_t number = 0;
  std::uint64_t tried = 0;
  for (const MetBy how :
       {MetBy::kRead, MetBy::kGc, MetBy::kRecovery, MetBy::kOffload, MetBy::kRepair}) {
    for (const Wound& first : wounds) {
      for (const Wound& second : wounds) {
        const bool is_single = &first == &second;
        if ((!is_single && second.target <= first.target) || !sample.takes(++number)) continue;
        SCOPED_TRACE(sample.replay(number));
        meet(is_single ? std::vector{first} : std::vector{first, second}, how);
        ASSERT_FALSE(HasFailure());
        ++tried;
      }
    }
  }
  EXPECT_GE(tried, sample.only != 0 ? 0 : number / sample.every / 2);
}

TEST(LogMedia, a_weak_page_is_moved_before_it_is_lost) {
  Rig rig(tiny_log_profile(), "conventional");
  fill(rig);
  spare_at(rig.card(), page_of(rig, Target::kOwn)).bit_errors = rig.card().config().ecc_bits;
  EXPECT_EQ(rig.read(0), Status::kSuccess);
  rig.settle();
  EXPECT_EQ(rig.health().lifetime.refreshed_pages, 1U);
  expect_whole(rig);
}

// GC stops wherever it has caught up, which is usually in the middle of a victim.
TEST(LogMedia, repairs_need_no_writes_from_the_host_when_gc_has_paused) {
  for (const bool die_dies : {false, true}) {
    Rig rig(tiny_log_profile({"blocks_per_plane=30", "export_share=0.2"}), "omni");
    fill(rig);
    std::mt19937_64 random(1);
    do {
      rig.work(random, 10, 36);
      rig.settle();
    } while (log_of(rig).tenants[0].collector.victim == ftl::kNone ||
             !is_on_flash(sim::LogTables(rig.card()).look_up(0)));
    if (die_dies) {
      rig.media().kill_plane(1);
    } else {
      damage(rig.card(), page_of(rig, Target::kOwn), kFaults[0], Part::kPage);
    }
    EXPECT_NE(rig.audit().damaged_pages, 0U);
    rig.read_all();
    rig.settle();
    expect_whole(rig);
  }
}

TEST(LogMedia, failed_programs_and_erases_narrow_their_superblocks_and_lose_nothing) {
  Rig rig(tiny_log_profile({"blocks_per_plane=30", "bad_block_share=0.05"}), "omni");
  fill(rig);
  const std::uint32_t from_new = rig.health().factory_bad_blocks;
  EXPECT_GT(from_new, 0U);
  std::mt19937_64 random(1);
  for (int round = 0; round < 3; ++round) {
    rig.media().fail_next_programs(1);
    rig.media().fail_next_erases(1);
    rig.work(random, 400);
  }
  Rig after(rig, 1);
  after.recover();
  after.work(random, 200);
  expect_whole(after);
  const sim::Health health = after.health();
  EXPECT_EQ(health.bad_blocks, from_new + 6);
  EXPECT_EQ(health.lifetime.failed_erases, 3U);
  EXPECT_EQ(health.read_only, ftl::ReadOnly::kNo);
}

TEST(LogMedia, a_dead_die_is_rebuilt_into_narrower_stripes_that_survive_a_second) {
  Rig rig(tiny_log_profile({"blocks_per_plane=40", "export_share=0.12"}), "omni");
  fill(rig);
  std::mt19937_64 random(1);
  for (const std::uint32_t die : {1U, 2U}) {
    rig.media().kill_plane(die);
    rig.work(random, 200);
    rig.read_all();
    rig.settle();
    expect_whole(rig);
  }
  EXPECT_EQ(rig.health().dead_planes, (std::vector<std::uint32_t>{1, 2}));
  EXPECT_EQ(rig.failed_writes, 0U);
  Rig after(rig, 1);
  after.media().kill_plane(1);
  after.media().kill_plane(2);
  after.recover();
  after.work(random, 200);
  expect_whole(after);
}

TEST(LogMedia, two_dies_that_die_together_give_errors_and_no_guess) {
  Rig rig(tiny_log_profile(), "omni");
  fill(rig);
  rig.media().kill_plane(0);
  rig.media().kill_plane(3);
  EXPECT_GT(rig.read_all(), rig.capacity() / 4);
  rig.settle();
  EXPECT_LT(rig.read_all(), rig.capacity() * 3 / 4);
  EXPECT_EQ(rig.wrong_pages, 0U);
}

TEST(LogMedia, a_worn_out_drive_turns_read_only_and_keeps_its_data) {
  Rig rig(tiny_log_profile({"rated_erases=6"}), "omni");
  fill(rig);
  std::mt19937_64 random(1);
  while (rig.failed_writes == 0) rig.work(random, 50);
  EXPECT_EQ(rig.health().read_only, ftl::ReadOnly::kOutOfSpares);
  EXPECT_GT(rig.health().lifetime.written_pages, 8U * rig.capacity());
  expect_whole(rig);
}

}  // namespace
}  // namespace omniflash::test
