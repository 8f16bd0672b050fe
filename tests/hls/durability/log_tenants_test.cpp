// What tenants have to themselves, what is refused, and how wear is levelled between them.
#include "tests/hls/durability/log_tenants.hpp"

#include <set>

namespace omniflash::test {
namespace {

using enum Isolation;
using Numbers = std::set<std::uint32_t>;

void write_at_random(Rig& rig, std::mt19937_64& random, std::uint32_t quarter, unsigned pages) {
  while (pages-- != 0) rig.write(quarter * kQuarter + random() % kQuarter);
}

// The dies that a tenant's writes, GC and reads touch.
Numbers dies_used_by(Rig& rig, std::uint32_t quarter) {
  std::mt19937_64 random(quarter);
  Numbers dies;
  rig.nand().observe([&](const FlashOp& op) { dies.insert(op.plane); });
  write_at_random(rig, random, quarter, 900);
  for (std::uint32_t page = 0; page < kQuarter; ++page) rig.read(quarter * kQuarter + page);
  rig.settle();
  rig.nand().observe({});
  return dies;
}

Numbers channels_of(Rig& rig, const Numbers& dies) {
  Numbers channels;
  for (const std::uint32_t die : dies) channels.insert(die % rig.card().config().channels);
  return channels;
}

bool overlap(const Numbers& one, const Numbers& other) {
  return std::ranges::find_first_of(one, other) != one.end();
}

TEST(Tenants, touch_only_their_own_dies_and_channels) {
  for (const auto& shape : {kSetPerChannel, kSetsInBanks}) {
    Rig rig(tenants_profile(shape), "omni");
    rig.recover();
    ASSERT_EQ(rig.capacity(), 4 * kQuarter);
    ASSERT_EQ(rig.divide(tenancy_of({kDie, kChannel, kShared})), Refusal::kNone);
    const Numbers own_dies = dies_used_by(rig, 0);
    const Numbers own_channels = dies_used_by(rig, 1);
    const Numbers shared = dies_used_by(rig, 2);
    EXPECT_EQ(own_dies.size(), rig.card().config().stripe_width);
    EXPECT_FALSE(overlap(own_dies, shared));
    EXPECT_FALSE(overlap(channels_of(rig, own_channels), channels_of(rig, own_dies)));
    EXPECT_FALSE(overlap(channels_of(rig, own_channels), channels_of(rig, shared)));
    EXPECT_GT(rig.ftl().counters.erased_blocks, 50U);
    expect_whole(rig);
  }
}

TEST(Tenants, keep_parity_on_their_own_channel) {
  Rig rig(tenants_profile(kSetPerChannel), "conventional");
  rig.recover();
  ASSERT_EQ(rig.divide(tenancy_of({kChannel, kChannel})), Refusal::kNone);
  write_quarter(rig, 1);
  rig.media().kill_plane(*dies_used_by(rig, 1).begin());
  EXPECT_EQ(rig.read_all(), 0U);
  EXPECT_EQ(rig.wrong_pages, 0U);
  EXPECT_GT(rig.ftl().counters.regenerated_pages, 20U);
}

// Stripes of 2+1 become 1+1, and the set then holds less than the tenant has.
TEST(Tenants, one_that_a_dead_die_leaves_no_room_fails_alone_and_only_until_it_trims) {
  for (const char* policy : {"conventional", "omni"}) {
    Rig rig(tenants_profile(kSetsInBanks, {"blocks_per_plane=48", "export_share=0.463"}), policy);
    rig.recover();
    constexpr std::uint32_t kPages = 800;
    Tenancy tenancy{.chunk_shift = 10, .owners = {1, 2}};
    tenancy.tenants[1] = tenancy.tenants[2] = {kPages, kDie};
    ASSERT_EQ(rig.divide(tenancy), Refusal::kNone);
    rig.may_change = [](std::uint32_t page) { return page < 2048 && page % 1024 < kPages; };
    for (std::uint32_t page = 0; page < kPages; ++page) rig.write(page);
    rig.media().kill_plane(*dies_used_by(rig, 0).begin());
    rig.refusal = Status::kCapacityExceeded;
    std::mt19937_64 random(1);
    for (int turn = 0; turn < 20'000 && rig.failed_writes == 0; ++turn)
      rig.write(random() % kPages);
    ASSERT_NE(rig.failed_writes, 0U);
    rig.work(random, 300);
    rig.drain();
    rig.failed_writes = 0;
    write_at_random(rig, random, 8, 900);
    EXPECT_EQ(rig.trim(0, kPages), Status::kSuccess);
    write_at_random(rig, random, 0, 900);
    EXPECT_EQ(rig.failed_writes, 0U);
    EXPECT_EQ(rig.health().read_only, ftl::ReadOnly::kNo);
    EXPECT_EQ(rig.read_all() + rig.wrong_pages, 0U);
  }
}

TEST(Tenants, lose_nothing_and_never_hang_when_a_die_dies_in_a_swap) {
  for (const std::uint32_t quarter : {0U, 1U}) {
    Rig rig(tenants_profile(kSetsInBanks, {"rated_erases=60"}), "omni");
    rig.recover();
    ASSERT_EQ(rig.divide(tenancy_of({kDie, kDie, kDie, kDie})), Refusal::kNone);
    for (std::uint32_t other = 0; other < 4; ++other) write_quarter(rig, other);
    std::mt19937_64 random(quarter);
    rig.may_change = [](std::uint32_t page) { return page < kQuarter; };
    ASSERT_TRUE(rig.work(random, 20'000, 0, [&] { return strays_of(rig) != 0; }));
    const ftl::log::Log& log = log_of(rig);
    const auto moves = [](const ftl::log::Tenant& tenant) { return tenant.strays != 0; };
    const auto* mover = std::find_if(log.tenants + 1 + quarter, std::end(log.tenants), moves);
    rig.media().kill_plane(log.geometry.die_at(std::countr_zero(mover->sets), 0));
    rig.refusal = Status::kCapacityExceeded;
    rig.may_change = {};
    rig.work(random, 2000);
    EXPECT_EQ(rig.read_all() + rig.wrong_pages, 0U);
    EXPECT_EQ(rig.health().dead_planes.size(), 1U);
    EXPECT_EQ(rig.health().read_only, ftl::ReadOnly::kNo);
  }
}

// Across the channels, the two dead dies would lie in two sets, and leave too few sound ones.
TEST(Tenants, the_last_with_channels_may_go_although_dead_dies_forbid_grouping_anew) {
  Rig rig(tenants_profile(kSetPerChannel), "conventional");
  rig.recover();
  ASSERT_EQ(rig.divide(tenancy_of({kChannel, kDie, kDie, kDie})), Refusal::kNone);
  const Numbers dies = dies_used_by(rig, 0);
  rig.trim(0, kQuarter);
  for (const std::uint32_t die : dies) rig.media().kill_plane(die);
  rig.refusal = Status::kCapacityExceeded;
  for (std::uint32_t page = 0; page < kQuarter; ++page) rig.write(page);
  rig.trim(0, kQuarter);
  ASSERT_EQ(rig.health().dead_planes.size(), 2U);
  rig.failed_writes = 0;
  EXPECT_EQ(rig.divide(tenancy_of({std::nullopt, kDie, kDie, kDie})), Refusal::kNone);
  write_quarter(rig, 1);
  EXPECT_EQ(rig.failed_writes + rig.read_all() + rig.wrong_pages, 0U);
}

TEST(Tenants, a_writer_neither_moves_a_sharing_neighbours_pages_nor_takes_its_buffer) {
  Rig rig(tenants_profile(kSetPerChannel, {"wear_spread=0"}), "conventional");
  rig.recover();
  ASSERT_EQ(rig.divide(tenancy_of({kShared, kShared, kDie})), Refusal::kNone);
  std::mt19937_64 random(1);
  write_at_random(rig, random, 1, 300);
  rig.settle();
  const auto map = sim::LogTables(rig.card()).map.subspan(kQuarter, kQuarter);
  const std::vector before(map.begin(), map.end());
  rig.may_change = [](std::uint32_t page) { return page < kQuarter; };
  const ftl::log::Tenant& writer = log_of(rig).tenants[1];
  std::uint32_t most_slots = 0;
  rig.work(random, 4000, 0, [&] {
    most_slots = std::max(most_slots, writer.slots);
    return false;
  });
  rig.card();
  EXPECT_GT(rig.ftl().counters.erased_blocks, 50U);
  EXPECT_TRUE(std::ranges::equal(map, before));
  EXPECT_LE(most_slots, writer.share.slots);
  EXPECT_GT(most_slots, writer.share.slots / 2) << "the limit was never near";
  EXPECT_LE(writer.share.slots, rig.card().config().buffer_pages / 2);
}

TEST(Tenants, what_does_not_fit_is_refused_and_changes_nothing) {
  Rig rig(tenants_profile(kSetsInBanks), "omni");
  rig.recover();
  const auto changed = [](const Quarters& quarters, const auto& change) {
    Tenancy tenancy = tenancy_of(quarters);
    change(tenancy);
    return tenancy;
  };
  EXPECT_EQ(rig.divide(tenancy_of({kChannel, kChannel, kChannel})), Refusal::kChannels);
  EXPECT_EQ(rig.divide(tenancy_of({kChannel, kChannel, kDie})), Refusal::kDies);
  EXPECT_EQ(rig.divide(tenancy_of({kChannel, kDie, kShared, kShared})), Refusal::kRoom);
  EXPECT_EQ(rig.divide(changed({kDie},
                               [](Tenancy& it) {
                                 std::fill_n(it.tenants + 1, 5, TenantTerms{1, kShared});
                                 it.tenants[1].isolation = it.tenants[2].isolation =
                                     it.tenants[3].isolation = kDie;
                               })),
            Refusal::kBuffer);
  for (const auto& spoil : std::vector<std::function<void(Tenancy&)>>{
           [](Tenancy& it) { it.owners[2047] = 9; }, [](Tenancy& it) { it.owners[0] = 200; },
           [](Tenancy& it) { it.chunk_shift = 3; }, [](Tenancy& it) { it.chunk_shift = 32; },
           [](Tenancy& it) { it.flags = 2; }, [](Tenancy& it) { it.tenants[0].isolation = kDie; },
           [](Tenancy& it) { it.tenants[1].isolation = Isolation{4}; },
           [](Tenancy& it) { it.tenants[1].pages = ~0U; }}) {
    EXPECT_EQ(rig.divide(changed({kDie}, spoil)), Refusal::kMalformed);
  }
  EXPECT_EQ(rig.divide(changed({kDie}, [](Tenancy& it) { it.flags = kOnlyCheck; })),
            Refusal::kNone);
  EXPECT_FALSE(is_divided(log_of(rig)));

  ASSERT_EQ(rig.divide(tenancy_of({kDie, kDie})), Refusal::kNone);
  write_quarter(rig, 0);
  EXPECT_EQ(rig.divide(tenancy_of({std::nullopt, kDie})), Refusal::kHoldsData);
  EXPECT_EQ(rig.divide(tenancy_of({kDie, kDie, kShared})), Refusal::kNone);
  EXPECT_EQ(rig.divide(tenancy_of({kDie, kDie, kChannel})), Refusal::kRegrouping);
  rig.refusal = Status::kCapacityExceeded;
  EXPECT_EQ(rig.write(3 * kQuarter), Status::kCapacityExceeded);
  expect_whole(rig);
}

TEST(Tenants, dies_that_are_grouped_anew_keep_their_bad_blocks_and_their_data) {
  Rig rig(tenants_profile(kSetsInBanks, {"bad_block_share=0.05"}), "omni");
  rig.recover();
  const std::uint32_t bad = rig.health().factory_bad_blocks;
  ASSERT_GT(bad, 5U);
  rig.write_all();
  rig.trim(3, 4 * kQuarter - 3);
  for (const Isolation isolation : {kChannel, kDie, kChannel}) {
    Tenancy tenancy = tenancy_of({std::nullopt, isolation});
    tenancy.tenants[0].pages = 3;
    ASSERT_EQ(rig.divide(tenancy), Refusal::kNone);
    EXPECT_EQ(log_of(rig).geometry.along, isolation == kChannel);
    dies_used_by(rig, 1);
    expect_whole(rig);
    rig.trim(kQuarter, kQuarter);
  }
  const sim::Health health = rig.health();
  EXPECT_EQ(health.factory_bad_blocks, bad);
  EXPECT_EQ(health.lifetime.failed_programs + health.lifetime.failed_erases, 0U);
}

// Tenants come and go at random, with commands in flight and moves unfinished.
TEST(Tenants, come_and_go_beside_others_whose_data_stays) {
  for (std::uint64_t seed = 0; seed < from_environment("OMNIFLASH_SEEDS", 6); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Rig rig(tenants_profile(seed % 3 == 0 ? kSetsInBanks : kSetPerChannel, {"rated_erases=150"}),
            seed % 2 == 0 ? "omni" : "conventional", {.seed = seed});
    rig.recover();
    Quarters quarters;
    rig.may_change = [&](std::uint32_t page) { return quarters[page / kQuarter].has_value(); };
    if (seed % 4 == 0) rig.handle_for = [](std::uint32_t page) { return page % 3; };
    unsigned changes = 0;
    for (int turn = 0; turn < 40 && !HasFailure(); ++turn) {
      Quarters next = quarters;
      const std::uint32_t quarter = random() % 4;
      if (next[quarter]) {
        rig.drain();
        rig.trim(quarter * kQuarter, kQuarter);
        next[quarter].reset();
      } else {
        next[quarter] = static_cast<Isolation>(random() % 4);
      }
      const Refusal refusal = rig.divide(tenancy_of(next));
      EXPECT_TRUE(next[quarter] || refusal == Refusal::kNone);
      if (refusal == Refusal::kNone) quarters = next;
      changes += refusal == Refusal::kNone;
      unsigned events = random() % 20000;
      rig.work(random, 400, 0, [&] { return events-- == 0; });
      if (turn % 8 == 7) expect_all_at_home(rig);
    }
    EXPECT_GT(changes, 20U);
    EXPECT_EQ(rig.failed_writes, 0U);
    expect_whole(rig);
  }
}

// Through the whole controller, until half of the rated life is gone.
TEST(Tenants, one_writer_wears_every_set_alike) {
  const std::pair<std::vector<std::string>, Quarters> drives[] = {
      {kSetPerChannel, {kChannel, kChannel, kChannel, kChannel}},
      {kSetsInBanks, {kDie, kDie, kChannel}},
      {kSetPerChannel, {kShared, kShared, kDie}}};
  for (const auto& [shape, quarters] : drives) {
    Rig rig(tenants_profile(shape, {"rated_erases=100"}), "conventional");
    rig.recover();
    ASSERT_EQ(rig.divide(tenancy_of(quarters)), Refusal::kNone);
    for (std::uint32_t quarter = 0; quarter < 4; ++quarter) {
      if (quarters[quarter]) write_quarter(rig, quarter);
    }
    std::mt19937_64 random(1);
    rig.may_change = [](std::uint32_t page) { return page < kQuarter; };
    while (rig.health().most_erases < 50) rig.work(random, 500);
    const sim::Health health = rig.health();
    std::cout << log_of(rig).swaps << " swaps, and a mean of " << health.mean_erases << " erases\n";
    EXPECT_GT(health.mean_erases, 0.72 * health.most_erases);
    expect_all_at_home(rig);
    expect_whole(rig);
  }
}

}  // namespace
}  // namespace omniflash::test
