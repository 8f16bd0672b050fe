// Writes to a tenth of the addresses, on both layouts. With OMNIFLASH_WHOLE_LIFE=1 they have the
// shipped `wear_spread` and last 3,000 erases, and the fixed one has the paper's eight groups.
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <numeric>

#include "hls/ftl/buffer.hpp"
#include "tests/hls/durability/log_rig.hpp"

namespace omniflash::test {
namespace {

enum class Tenth : std::uint8_t { kContiguous, kScattered, kOneGroup, kOnePlane };

// The last two are where a new drive of the fixed layout has them. A plane may hold less.
std::vector<std::uint32_t> pages_of(Tenth tenth, const ftl::Config& config) {
  const ftl::Striping striping(config);
  std::vector<std::uint32_t> pages(config.capacity_pages);
  std::iota(pages.begin(), pages.end(), 0);
  if (tenth == Tenth::kScattered) std::ranges::shuffle(pages, std::mt19937_64(1));
  std::erase_if(pages, [&](std::uint32_t page) {
    const ftl::StripePlace place = striping.place(striping.stripe_of(ftl::LogicalPage(page)));
    return (tenth == Tenth::kOneGroup && place.group != 0) ||
           (tenth == Tenth::kOnePlane && raw(striping.plane_of(place, page % striping.data)) != 0);
  });
  pages.resize(std::min<std::size_t>(pages.size(), config.capacity_pages / 10));
  return pages;
}

struct Life {
  double most_over_mean;  // of the erases of a die or a plane
  double capacities;      // that the host wrote
};

// Writes until one die or plane has had so many erases for each of its blocks.
Life live(Rig& rig, Tenth tenth, unsigned erases_a_block) {
  rig.recover();
  rig.write_all();
  const ftl::Config& config = rig.card().config();
  std::vector<double> erases(std::size_t{config.channels} * config.planes_per_channel);
  double most = 0;
  rig.nand().observe([&](const FlashOp& op) {
    if (op.kind == FlashOpKind::kErase) most = std::max(most, ++erases[op.plane]);
  });
  const std::vector<std::uint32_t> pages = pages_of(tenth, config);
  std::mt19937_64 random(1);
  double writes = 0;
  for (; most < erases_a_block * config.blocks_per_plane && rig.failed_writes == 0; ++writes) {
    rig.write(pages[random() % pages.size()]);
  }
  rig.nand().observe({});
  expect_whole(rig);
  EXPECT_EQ(rig.failed_writes, 0U);
  const double mean =
      std::reduce(erases.begin(), erases.end()) / static_cast<double>(erases.size());
  const Life life{most / mean, writes / config.capacity_pages};
  std::cout << "wear_spread " << config.wear_spread << ": the most worn has " << life.most_over_mean
            << " times the mean of erases, after " << life.capacities << " capacities\n";
  return life;
}

class Wear : public testing::TestWithParam<Tenth> {};

TEST_P(Wear, is_level_across_the_planes_of_the_fixed_layout) {
  const bool whole = from_environment("OMNIFLASH_WHOLE_LIFE", 0) != 0;
  const auto live_with = [&](const std::string& wear_spread) {
    Rig rig(
        tiny_profile({whole ? "planes_per_channel=8" : "planes_per_channel=2",
                      "blocks_per_plane=16", "export_share=0.45", "wear_spread=" + wear_spread}),
        "omni");
    return live(rig, GetParam(), whole ? 3000 : 200);
  };
  const Life levelled = live_with(whole ? "32" : "3");
  EXPECT_LE(levelled.most_over_mean, 1.1);
  if (GetParam() < Tenth::kOneGroup) return;
  const Life left_alone = live_with("0");
  EXPECT_GT(left_alone.most_over_mean, 1.9);
  EXPECT_GT(levelled.capacities, left_alone.capacities);
}

TEST_P(Wear, is_level_across_the_dies_and_superblocks_of_the_log_layout) {
  const bool whole = from_environment("OMNIFLASH_WHOLE_LIFE", 0) != 0;
  const auto most_worn_block = [&](const char* policy, const std::string& wear_spread) {
    Rig rig(tiny_log_profile({"stripe_width=2", "blocks_per_plane=60", "export_share=0.38",
                              "wear_spread=" + wear_spread}),
            policy);
    EXPECT_LE(live(rig, GetParam(), whole ? 3000 : 30).most_over_mean, 1.1) << policy;
    const sim::Health health = rig.health();
    std::cout << policy << ": the most worn block has " << health.most_erases / health.mean_erases
              << " times the mean\n";
    return health.most_erases / health.mean_erases;
  };
  for (const char* policy : {"conventional", "omni"})
    EXPECT_LE(most_worn_block(policy, whole ? "32" : "3"), 1.2) << policy;
  if (GetParam() != Tenth::kContiguous || whole) return;
  EXPECT_GT(most_worn_block("omni", "0"), 1.9);
}

constexpr const char* kTenthNames[] = {"contiguous", "scattered", "one_group", "one_plane"};

INSTANTIATE_TEST_SUITE_P(Tenths, Wear,
                         testing::Values(Tenth::kContiguous, Tenth::kScattered, Tenth::kOneGroup,
                                         Tenth::kOnePlane),
                         [](const auto& test) { return kTenthNames[test.index]; });

// A drive that is full but for its first stripe, which a lap has passed.
std::unique_ptr<Rig> in_a_lap(const sim::Profile& profile) {
  Rig rig(profile, "omni");
  rig.recover();
  for (std::uint32_t page = rig.ftl().striping.data; page < rig.capacity(); ++page) rig.write(page);
  rig.settle();
  sim::lap_record(rig.card()).moved = 1;
  auto again = std::make_unique<Rig>(rig, 1);
  again->recover();
  return again;
}

TEST(Laps, leave_no_stripe_in_the_buffer_alone) {
  const auto rig = in_a_lap(tiny_profile({"buffer_bytes=128KiB"}));
  for (unsigned turn = 0; turn < 30; ++turn) rig->write(0);
  rig->settle();
  ASSERT_EQ(rig->ftl().striping.moved, 11U);
  for (std::uint32_t stripe = 1; stripe < 11; ++stripe) {
    EXPECT_EQ(ftl::find_buffered(rig->ftl(), ftl::StripeId(stripe)).members(), 0U) << stripe;
  }
  expect_whole(*rig);
}

TEST(Laps, pass_the_stripes_that_a_busy_host_keeps_writing) {
  const auto rig = in_a_lap(tiny_profile({"channels=8", "stripe_width=8", "blocks_per_plane=24",
                                          "pages_per_block=16", "buffer_bytes=1MiB"}));
  std::mt19937_64 random(1);
  const ftl::Striping& striping = rig->ftl().striping;
  for (unsigned turn = 0; turn < 20000 && striping.lap == 0; ++turn) {
    rig->write(random() % rig->capacity());
  }
  EXPECT_EQ(striping.lap, 1U) << striping.moved << " of " << striping.stripes;
  expect_whole(*rig);
}

TEST(Laps, lose_nothing_to_a_plane_that_dies_in_the_middle_of_a_move) {
  for (std::uint32_t plane = 0; plane < 8; ++plane) {
    const auto rig = in_a_lap(tiny_profile({"planes_per_channel=2", "export_share=0.25"}));
    std::mt19937_64 random(plane);
    ASSERT_TRUE(rig->work(random, 200, 0, [&] { return ftl::is_moving_stripe(rig->ftl()); }));
    rig->media().kill_plane(plane);
    rig->work(random, 100);
    rig->settle();
    EXPECT_EQ(rig->read_all(), 0U) << plane;
    EXPECT_EQ(rig->wrong_pages, 0U) << plane;
  }
}

TEST(Laps, wait_at_a_lost_page_until_it_is_written_again) {
  Rig rig(tiny_profile(), "omni");
  sim::lap_record(rig.card()).moved = 1;
  rig.recover();
  const std::uint32_t last = rig.capacity() / 3 - 1;
  rig.write(last * 3, 3);
  rig.write(0, 8);
  rig.settle();
  for (const std::uint32_t position : {0U, 1U}) {
    spare_at(rig.card(), locate(rig.card(), last, position)).bit_errors = sim::kHopelessErrors;
  }
  for (unsigned turn = 0; turn < 40; ++turn) rig.write(0, 8);
  rig.settle();
  EXPECT_EQ(rig.ftl().striping.moved, last);
  EXPECT_EQ(rig.read_all(), 2U);
  rig.failed_reads = 0;
  rig.write(last * 3, 3);
  for (unsigned turn = 0; turn < 5; ++turn) rig.write(0, 8);
  rig.settle();
  EXPECT_EQ(rig.ftl().striping.lap, 1U);
  expect_whole(rig);
}

}  // namespace
}  // namespace omniflash::test
