// Seeded workloads on seeded geometries, with every read checked against a plain model.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <random>

#include "driver/base/error.hpp"
#include "hls/ftl/blocks.hpp"
#include "host/open/backend.hpp"
#include "host/replay/replay.hpp"
#include "sim/model/model_device.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash {
namespace {

template <typename T>
T pick(std::mt19937_64& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

std::vector<std::string> random_drive(std::mt19937_64& random) {
  const int width = pick(random, {2, 3, 4, 8, 8, 32});
  return {fmt::format("stripe_width={}", width),
          fmt::format("channels={}", width * pick(random, {1, 1, 2})),
          fmt::format("planes_per_channel={}", width == 32 ? 1 : pick(random, {1, 2, 3})),
          fmt::format("blocks_per_plane={}", pick(random, {5, 8, 16})),
          fmt::format("pages_per_block={}", pick(random, {2, 5, 16})),
          fmt::format("buffer_bytes={}", kPageBytes * pick(random, {1, 7, 40, 200})),
          fmt::format("flush_share={}", pick(random, {0.0, 0.8, 1.0})),
          fmt::format("registers={}", pick(random, {1, 2})),
          fmt::format("suspend={}", pick(random, {false, true})),
          fmt::format("slow_program_us={}", pick(random, {0, 2400})),
          fmt::format("transfer_us={}", pick(random, {5, 100})),
          fmt::format("wear_spread={}", pick(random, {0, 2})),
          fmt::format("queue_depth={}", pick(random, {4, 32, 100}))};
}

// As full as the profile's rules allow, or a little less.
sim::Profile fullest_profile(std::vector<std::string> changes, double first_try) {
  changes.emplace_back();
  for (int step = 0; first_try > 0.01 * (step + 1); ++step) {
    changes.back() = fmt::format("export_share={}", first_try - 0.01 * step);
    try {
      return sim::load_profile("small", changes);
    } catch (const InputError&) {
      continue;
    }
  }
  throw std::logic_error("no export share fits");
}

sim::Trace random_trace(std::mt19937_64& random, std::uint64_t capacity_pages, int requests) {
  const Nanos gap = pick(random, {1000, 300000, 3000000});
  const std::uint64_t longest = pick(random, {1, 8, 40});
  const std::uint64_t trim_percent = pick(random, {0, 2, 15});
  sim::Trace trace;
  for (Nanos time = 0; requests-- > 0; time += random() % gap) {
    const std::uint64_t kind = random() % 100;
    // Half the requests crowd into a few stripes, so that they race.
    const std::uint64_t page = random() % (random() % 2 == 0 ? capacity_pages : 48);
    const auto bytes = static_cast<std::uint32_t>((1 + random() % longest) * kPageBytes);
    const auto op = kind < 55 ? sim::TraceOp::kWrite : sim::TraceOp::kRead;
    trace.requests.push_back(
        {time, page * kPageBytes, bytes, kind < trim_percent ? sim::TraceOp::kTrim : op});
  }
  return trace;
}

void expect_map_and_blocks_agree(const ftl::Ftl& ftl, const sim::Tables& tables) {
  using namespace ftl;
  std::uint64_t mapped = 0;
  for (std::uint32_t stripe = 0; stripe < ftl.striping.stripes; ++stripe) {
    const StripePlace place = ftl.striping.place(StripeId{stripe});
    const std::uint64_t before = mapped;
    for (const auto position : each(first_members(ftl.striping.width))) {
      const MemberId member = ftl.striping.member(place.stripe, position);
      if (!tables.is_mapped(member)) continue;
      ++mapped;
      ASSERT_EQ(tables.owner_of(ftl.striping.plane_of(place, position), tables.look_up(member)),
                member);
    }
    ASSERT_EQ(tables.is_live(place.stripe), mapped != before);
  }
  std::uint64_t valid = 0;
  for (std::uint32_t i = 0; i < ftl.sizes.blocks; ++i) valid += ftl.blocks[i].valid;
  EXPECT_EQ(valid, mapped);
}

void audit_when_idle(Backend& backend) {
  backend.device().run_until(kNever, 0);
  const ftl::Ftl& ftl = backend.controller().ftl();
  const Counters& counted = ftl.counters;
  const auto& nand = dynamic_cast<sim::ModelDevice&>(backend.device()).nand().counts();
  EXPECT_EQ(nand.programs, counted.host_programs + counted.gc_programs + counted.parity_programs +
                               counted.metadata_programs);
  EXPECT_EQ(nand.erases, counted.erased_blocks);
  EXPECT_LE(ftl.occupied_slots, ftl.config.flush_above_pages) << "a flush is stuck";
  expect_map_and_blocks_agree(ftl, backend.card().tables());
}

TEST(RandomWorkloads, every_read_is_right_and_nand_counts_the_same_programs) {
  const std::vector<std::string> policies = sim::policy_names();
  const char* wanted = std::getenv("OMNIFLASH_SEEDS");
  const int seeds = wanted != nullptr ? std::stoi(wanted) : 72;
  Counters total{};
  for (int seed = 0; seed < seeds && !HasFailure(); ++seed) {
    std::mt19937_64 random(seed);
    const std::vector<std::string> changes = random_drive(random);
    ReplayOptions options{fullest_profile(changes, pick(random, {0.3, 0.9})),
                          policies[seed % policies.size()]};
    options.age = pick(random, {Ageing::kNone, Ageing::kPaper, Ageing::kSteady});
    options.checking = seed % 4 == 0 ? Checking::kWholePages : Checking::kStandIns;
    options.seed = seed;
    options.inspect = audit_when_idle;
    SCOPED_TRACE(fmt::format("seed {}: {} {}", seed, options.policy, fmt::join(changes, " ")));
    const sim::Trace trace =
        random_trace(random, options.profile.fields().raw_pages(), seed % 4 == 0 ? 600 : 2000);
    ReplayResult result;
    ASSERT_NO_THROW(result = replay(trace, options));
    EXPECT_GT(result.verified_pages, 0U);
    EXPECT_EQ(result.mismatches, 0U);
    total.regenerated_pages += result.counters.regenerated_pages;
    total.suspensions += result.counters.suspensions;
    total.forced_collections += result.counters.forced_collections;
    total.wear_moves += result.counters.wear_moves;
  }
  EXPECT_GT(total.regenerated_pages, 1000U);
  EXPECT_GT(total.suspensions, 1000U);
  EXPECT_GT(total.forced_collections, 1000U);
  EXPECT_GT(total.wear_moves, 10U);
}

}  // namespace
}  // namespace omniflash
