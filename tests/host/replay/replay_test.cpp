#include <gtest/gtest.h>

#include <random>

#include "host/open/backend.hpp"
#include "host/replay/checker.hpp"
#include "host/replay/replay.hpp"
#include "host/replay/trace_load.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash::sim {
namespace {

Profile medium() { return load_profile("small", {"blocks_per_plane=200", "pages_per_block=128"}); }

Trace random_requests(std::uint64_t count, std::uint64_t span_pages, TraceOp op) {
  Trace trace;
  std::mt19937_64 random(4);
  for (Nanos i = 0; i < count; ++i)
    trace.requests.push_back({i * 2000000, random() % span_pages * kPageBytes, kPageBytes, op});
  return trace;
}

double victim_share(const Counters& counted) {
  return static_cast<double>(counted.victim_valid_pages) /
         static_cast<double>(counted.erased_blocks * 128);
}

TEST(Aged, paper_starts_at_both_thresholds_with_every_read_mapped) {
  ReplayOptions options{medium(), "ttflash"};
  options.checking = Checking::kWholePages;
  const ftl::Config config = ftl_config(medium(), "ttflash");
  const ReplayResult result =
      replay(random_requests(2000, config.capacity_pages, TraceOp::kRead), options);
  EXPECT_EQ(result.free_blocks_at_start, 16U * config.gc_below_blocks);
  EXPECT_EQ(result.counters.buffered_pages, config.flush_above_pages);
  EXPECT_EQ(result.mismatches, 0U);
  const auto quick = std::ranges::count_if(result.requests.latency_ns,
                                           [](Nanos latency) { return latency < 140000; });
  EXPECT_EQ(quick, result.counters.buffer_hits) << "all others must have gone to flash";
}

TEST(Aged, paper_victims_are_25_to_30_percent_valid) {
  for (const char* policy : {"base", "ttflash"}) {
    const ReplayResult result =
        replay(random_requests(6000, 200000, TraceOp::kWrite), {medium(), policy});
    EXPECT_GT(result.counters.erased_blocks, 40U);
    EXPECT_NEAR(victim_share(result.counters), 0.275, 0.025) << policy;
  }
}

TEST(Aged, steady_state_is_what_a_long_run_of_random_writes_keeps) {
  ReplayOptions options{medium(), "base"};
  options.age = Ageing::kSteady;
  const std::uint32_t capacity = ftl_config(medium(), "base").capacity_pages;
  const double at_first =
      victim_share(replay(random_requests(10000, capacity, TraceOp::kWrite), options).counters);
  const double in_the_end =
      victim_share(replay(random_requests(400000, capacity, TraceOp::kWrite), options).counters);
  // 55% of the pages in 69% of the blocks: (v - 1) / ln v = 0.797 at v = 0.62.
  EXPECT_NEAR(at_first, 0.62, 0.02);
  EXPECT_NEAR(in_the_end, at_first, 0.02);
}

TEST(TraceLoad, repeats_shift_and_wrap_and_requests_round_to_pages) {
  Trace trace;
  trace.requests = {{0, 4095, 2, TraceOp::kRead}, {1000, 512, 8192, TraceOp::kTrim}};
  TraceLoad load(trace, 1000, 2.0, 2);
  EXPECT_EQ(load.take().pages, 2U);
  const LoadRequest trim = load.take();
  EXPECT_EQ(trim.first_page, 1U);
  EXPECT_EQ(trim.pages, 1U);
  EXPECT_EQ(load.take().first_page, 3U);
  EXPECT_EQ(load.take().arrival, 1500U);
  EXPECT_EQ(load.next_due(), kNever);
}

TEST(Replay, latency_includes_the_wait_for_a_queue_slot) {
  Trace trace;
  for (std::uint64_t i = 0; i < 3; ++i)
    trace.requests.push_back({0, i * kPageBytes, kPageBytes, TraceOp::kRead});
  const ReplayResult result = replay(trace, {load_profile("small", {"queue_depth=1"}), "nogc"});
  EXPECT_NEAR(result.requests.latency_ns[2], 3 * result.requests.latency_ns[0], 500);
}

TEST(Checker, counts_a_stale_a_misplaced_and_a_damaged_page) {
  ReplayChecker checker(4, true, kPageBytes);
  std::vector<std::byte> old_page(kPageBytes);
  std::vector<std::byte> new_page(kPageBytes);
  fill_pattern(old_page.data(), 1, 0);
  const std::uint32_t overlapping = checker.begin_read(1);
  checker.end_write(1, checker.begin_write(1, new_page.data()));
  checker.end_read(1, overlapping, old_page.data());
  checker.end_read(1, checker.begin_read(1), new_page.data());
  EXPECT_EQ(checker.mismatches(), 0U);
  checker.end_read(1, checker.begin_read(1), old_page.data());
  checker.end_read(2, checker.begin_read(2), old_page.data());
  new_page.back() ^= std::byte{1};
  checker.end_read(1, checker.begin_read(1), new_page.data());
  checker.end_read(1, checker.begin_read(1), std::vector<std::byte>(kPageBytes).data());
  EXPECT_EQ(checker.mismatches(), 4U);
}

}  // namespace
}  // namespace omniflash::sim
