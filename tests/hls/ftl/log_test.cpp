// The log layout: seeded workloads on seeded geometries with every read checked, and its timing.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <random>

#include "driver/base/error.hpp"
#include "hls/ftl/log/log_state.hpp"
#include "host/replay/replay.hpp"
#include "sim/model/audit.hpp"
#include "sim/model/log/tables.hpp"
#include "sim/profile/ftl_config.hpp"
#include "tests/support/environment.hpp"
#include "tests/support/test_drive.hpp"

namespace omniflash {
namespace {

template <typename T>
T one_of(std::mt19937_64& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

// As full as the profile's rules allow, or half as full.
sim::Profile random_log_drive(std::mt19937_64& random, std::vector<std::string>& changes) {
  const int width = one_of(random, {2, 3, 5, 5, 32});
  const int channels = width == 32 ? 8 : one_of(random, {1, width});
  const int dies = width * (width == 32 ? 1 : one_of(random, {1, 2, 3}));
  const int planes = width == 32 ? 1 : one_of(random, {1, 2, 4});
  const int units = planes == 2 ? one_of(random, {1, 4}) : 1;
  const int pages = one_of(random, {1, 3});
  const int stripe = (width - 1) * planes * units * pages;
  changes = {fmt::format("stripe_width={}", width),
             fmt::format("channels={}", channels),
             fmt::format("planes_per_channel={}", dies / channels * planes),
             fmt::format("planes_per_die={}", planes),
             fmt::format("page_bytes={}", units * kPageBytes),
             fmt::format("pages_per_program={}", pages),
             fmt::format("pages_per_block={}", pages * one_of(random, {1, 2, 5})),
             fmt::format("blocks_per_plane={}", one_of(random, {16, 40})),
             fmt::format("buffer_bytes={}", kPageBytes * stripe * one_of(random, {5, 7, 12, 30})),
             fmt::format("registers={}", one_of(random, {1, 2})),
             fmt::format("suspend={}", one_of(random, {false, true, true})),
             fmt::format("program_suspend_every_us={}", one_of(random, {0, 240})),
             fmt::format("wear_spread={}", one_of(random, {0, 2})),
             fmt::format("queue_depth={}", one_of(random, {4, 32, 100})),
             ""};
  for (int percent = one_of(random, {30, 95, 95});; --percent) {
    changes.back() = fmt::format("export_share={}", percent / 100.0);
    try {
      return sim::load_profile("tlc-small", changes);
    } catch (const InputError&) {
      if (percent == 1) throw;
    }
  }
}

sim::Trace racing_trace(std::mt19937_64& random, std::uint64_t pages, int requests) {
  const Nanos gap = one_of(random, {1000, 300000, 3000000});
  const std::uint64_t longest = one_of(random, {1, 8, 40});
  const std::uint64_t trim_percent = one_of(random, {0, 2, 15});
  sim::Trace trace;
  for (Nanos time = 0; requests-- > 0; time += random() % gap) {
    const std::uint64_t kind = random() % 100;
    const std::uint64_t page = random() % (random() % 2 == 0 ? pages : 48);
    const auto bytes = static_cast<std::uint32_t>((1 + random() % longest) * kPageBytes);
    const auto op = kind < 55 ? sim::TraceOp::kWrite : sim::TraceOp::kRead;
    trace.requests.push_back(
        {time, page * kPageBytes, bytes, kind < trim_percent ? sim::TraceOp::kTrim : op});
  }
  return trace;
}

void check_idle_log(Backend& backend) {
  backend.device().run_until(kNever, 0);
  const auto& ftl = static_cast<ftl::log::Log&>(backend.controller().ftl());
  const Counters& counted = ftl.counters;
  const auto& nand = dynamic_cast<sim::ModelDevice&>(backend.device()).nand().counts();
  EXPECT_EQ(nand.programs, counted.host_programs + counted.gc_programs + counted.parity_programs);
  EXPECT_EQ(nand.erases, counted.erased_blocks);
  EXPECT_EQ(ftl.tenants[0].full_groups, 0U) << "a stripe is stuck";
  const sim::LogTables tables(backend.card());
  std::int64_t on_flash = 0;
  std::int64_t buffered = 0;
  for (std::uint32_t page = 0; page < tables.map.size(); ++page) {
    buffered += is_in_slot(tables.look_up(page));
    if (!is_on_flash(tables.look_up(page))) continue;
    ++on_flash;
    ASSERT_EQ(tables.owners[ftl::raw(unit_of(tables.look_up(page)))], page + 1);
  }
  EXPECT_EQ(ftl.tenants[0].valid_pages, on_flash);
  EXPECT_EQ(ftl.occupied_slots, buffered);
  EXPECT_EQ(ftl.tenants[0].unplaced, buffered);
  if (ftl.config.check_spares) {
    EXPECT_TRUE(sim::audit_drive(backend.card(), ftl).clean());
  }
}

TEST(LogWorkloads, every_read_is_right_and_nand_counts_the_same_programs) {
  const std::vector<std::string> policies = sim::log_policy_names();
  const std::uint64_t seeds = test::from_environment("OMNIFLASH_SEEDS", 36);
  Counters total{};
  for (std::uint64_t seed = 0; seed < seeds && !HasFailure(); ++seed) {
    std::mt19937_64 random(seed);
    std::vector<std::string> changes;
    ReplayOptions options{random_log_drive(random, changes), policies[seed % policies.size()]};
    options.age = one_of(random, {Ageing::kNone, Ageing::kSteady, Ageing::kSteady});
    options.checking = seed % 4 == 0 ? Checking::kWholePages : Checking::kStandIns;
    options.deadline_ns = one_of(random, {0, 0, 200000});
    options.seed = seed;
    options.inspect = check_idle_log;
    SCOPED_TRACE(fmt::format("seed {}: {} {}", seed, options.policy, fmt::join(changes, " ")));
    const sim::Trace trace =
        racing_trace(random, options.profile.fields().raw_pages(), seed % 4 == 0 ? 500 : 1500);
    ReplayResult result;
    ASSERT_NO_THROW(result = replay(trace, options));
    EXPECT_GT(result.verified_pages, 0U);
    EXPECT_EQ(result.mismatches, 0U);
    total.regenerated_pages += result.counters.regenerated_pages;
    total.suspensions += result.counters.suspensions;
    total.gc_programs += result.counters.gc_programs;
    total.wear_moves += result.counters.wear_moves;
  }
  EXPECT_GT(total.regenerated_pages, 1000U);
  EXPECT_GT(total.suspensions, 1000U);
  EXPECT_GT(total.gc_programs, 10000U);
  EXPECT_GT(total.wear_moves, 10U);
}

// One set of 4+1 dies whose first stripe holds pages 0 to 95, with page 0 on its second die.
struct OneSet : test::TestDrive {
  explicit OneSet(const std::string& policy, const std::string& change = "firmware_us=0")
      : TestDrive(policy, {"layout=log",
                           "channels=5",
                           "planes_per_channel=2",
                           "planes_per_die=2",
                           "page_bytes=16KiB",
                           "pages_per_program=3",
                           "pages_per_block=6",
                           "stripe_width=5",
                           "buffer_bytes=2MiB",
                           "read_us=58",
                           "partial_read_us=50",
                           "program_us=1200",
                           "transfer_us=4",
                           "registers=2",
                           "suspend=true",
                           "resume_us=20",
                           "program_suspend_every_us=240",
                           "program_suspends=2",
                           "export_share=0.3",
                           change}) {
    write_stripe(0);
    settle();
  }

  void write_stripe(std::uint32_t first) {
    write(first, 48);
    write(first + 48, 48);
  }
  const ftl::log::Die& die() { return static_cast<ftl::log::Log&>(ftl()).dies[1]; }
  void await_program() {
    write_stripe(96);
    ASSERT_TRUE(idle_until([&] { return die().long_work == ftl::ArrayUse::kProgram; }));
  }
  double read_us(std::uint32_t pages = 1) {
    return static_cast<double>(read(0, pages).latency) / 1e3;
  }
};

// The controller's own time is up to this.
constexpr double kOwnUs = 3;

TEST(LogTiming, a_unit_takes_a_partial_read_and_a_page_of_both_planes_one_whole_read) {
  EXPECT_NEAR(OneSet("conventional").read_us(), 50 + 4 + kOwnUs / 2, kOwnUs / 2);
  EXPECT_NEAR(OneSet("conventional").read_us(4), 58 + 4 * 4 + kOwnUs / 2, kOwnUs / 2);
  EXPECT_NEAR(OneSet("conventional", "firmware_us=20").read_us(), 74 + kOwnUs / 2, kOwnUs / 2);
}

TEST(LogTiming, a_read_waits_for_the_next_chance_to_suspend_until_there_are_none_left) {
  OneSet drive("conventional");
  drive.await_program();
  EXPECT_NEAR(drive.read_us(), 240 + 20 + 54, kOwnUs);
  EXPECT_NEAR(drive.read_us(), 20 + 240 + 20 + 50, kOwnUs);
  EXPECT_NEAR(drive.read_us(), 20 + 720 + 50, kOwnUs);
  EXPECT_EQ(drive.ftl().counters.suspensions, 2U);
  EXPECT_EQ(drive.wrong_pages, 0U);
}

TEST(LogTiming, omni_rebuilds_a_read_around_a_program) {
  OneSet drive("omni");
  drive.await_program();
  EXPECT_NEAR(drive.read_us(), 54 + kOwnUs, kOwnUs);
  EXPECT_EQ(drive.ftl().counters.regenerated_pages, 1U);
  EXPECT_EQ(drive.ftl().counters.suspensions, 0U);
  EXPECT_EQ(drive.wrong_pages, 0U);
}

TEST(LogTiming, saturating_reads_do_not_starve_a_writer) {
  OneSet drive("conventional");
  std::vector<std::uint16_t> reads(16);
  for (std::uint16_t& read : reads) read = drive.start(Opcode::kRead, 0, 64);
  for (std::uint32_t first = 96; first < 1056; first += 48) drive.start(Opcode::kWrite, first, 48);
  for (int i = 0; i < 1000; ++i) {
    drive.finish(reads[i % 16]);
    reads[i % 16] = drive.start(Opcode::kRead, 0, 64);
  }
  EXPECT_EQ(drive.ftl().counters.written_pages, 1056U);
  EXPECT_EQ(drive.wrong_pages, 0U);
}

TEST(LogDeadlines, a_read_that_would_be_late_is_refused_with_the_time_that_it_needs) {
  OneSet drive("conventional");
  EXPECT_EQ(drive.finish(drive.start(Opcode::kRead, 0, 1, {100000, 0})).status, Status::kSuccess);
  drive.await_program();
  const auto refused = drive.finish(drive.start(Opcode::kRead, 0, 1, {100000, 0}));
  EXPECT_EQ(refused.status, Status::kBusy);
  EXPECT_LT(refused.latency, 5000U);
  EXPECT_NEAR(static_cast<double>(remaining_ns_of(refused.result)) / 1e3, drive.read_us(),
              2 * kOwnUs);
}

}  // namespace
}  // namespace omniflash
