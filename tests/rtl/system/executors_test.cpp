// Conformance: a move, a kernel job and one timed flash operation.

#include "tests/rtl/system/executors.hpp"

#include <cstring>

#include "driver/abi/crc32c.hpp"
#include "driver/abi/rain.hpp"
#include "sim/model/latencies.hpp"

namespace omniflash::conformance {
namespace {

constexpr CardAddress kTarget = 1U << 20U;

std::uint32_t crc_of(const Data& data) { return sim::crc32c_of(data.data(), data.size()); }

using Spans = std::vector<std::pair<CardAddress, std::uint32_t>>;

class Lanes : public Executors {
 protected:
  Lanes() { put(0, noise(kTarget + 8 * kPageBytes, 1)); }

  JobDone run(LanePorts& lane, const Spans& sources, Job job) {
    for (const auto& source : sources) {
      std::tie(job.source, job.source_bytes) = source;
      job.more = &source != &sources.back();
      lane.jobs.write(job);
    }
    return await(lane.done);
  }

  Data joined(const Spans& sources) const {
    Data data;
    for (const auto& [address, bytes] : sources)
      std::ranges::copy(get(address, bytes), std::back_inserter(data));
    return data;
  }
};

TEST_P(Lanes, gathers_from_any_alignment_to_any_alignment) {
  std::mt19937 random(5);
  for (std::uint32_t tag = 0; tag < 400; ++tag) {
    Spans sources(1 + random() % 5);
    for (auto& [address, bytes] : sources) {
      address = random() % (kTarget / 2);
      bytes = 1 + random() % (random() % 4 == 0 ? 5000 : 130);
    }
    const Data data = joined(sources);
    const std::uint32_t lead = random() % kPageBytes;
    Data expected = get(kTarget, 8 * kPageBytes);
    std::ranges::copy(data, &expected[lead]);

    const JobDone done =
        run(compute_lane, sources,
            {.target = kTarget + lead, .target_capacity = 7 * kPageBytes, .tag = tag});
    ASSERT_EQ(done.tag, tag);
    ASSERT_EQ(done.status.code, KernelCode::kOk);
    ASSERT_EQ(done.status.value, crc_of(data));
    ASSERT_EQ(done.output_bytes, data.size());
    ASSERT_TRUE(get(kTarget, expected.size()) == expected) << "job " << tag;
  }
}

TEST_P(Lanes, writes_nothing_past_the_capacity) {
  for (const std::uint32_t capacity : {0U, 1U, 63U, 64U, 299U}) {
    Data expected = get(kTarget, 400);
    std::ranges::copy(get(capacity, capacity), &expected[3]);
    const JobDone done =
        run(compute_lane, {{capacity, 300}}, {.target = kTarget + 3, .target_capacity = capacity});
    EXPECT_EQ(done.status.code, KernelCode::kOutputTooLarge);
    EXPECT_EQ(done.output_bytes, capacity);
    EXPECT_EQ(get(kTarget, 400), expected);
  }
}

TEST_P(Lanes, a_failed_job_has_a_code_and_the_next_one_works) {
  const Job crc{.target = kTarget, .target_capacity = 4, .kernel = KernelId::kCrc32c};
  const auto fails = [&](KernelCode code, CardAddress source, const Job& job) {
    EXPECT_EQ(run(compute_lane, {{source, 1000}}, job).status.code, code);
    EXPECT_EQ(run(compute_lane, {{9, 777}}, crc).status.value, crc_of(get(9, 777)));
  };
  fails(KernelCode::kNoSuchKernel, 0, {.kernel = KernelId{15}});
  fails(KernelCode::kBadParams, 0, {.params = rain_params(7, 0), .kernel = KernelId::kRain});
  fails(KernelCode::kBusError, card.memory().size() - 10, crc);
  fails(KernelCode::kBusError, ~CardAddress{0} - 10, crc);
  fails(KernelCode::kBusError, 0, {.target = card.memory().size() - 10, .target_capacity = 1000});
}

TEST_P(Lanes, parity_may_replace_its_first_source_and_comes_with_its_crc) {
  const Spans pages{{kTarget, kPageBytes}, {64, kPageBytes}, {3 * kPageBytes, kPageBytes}};
  const Data members = joined(pages);
  Data parity(kPageBytes);
  for (std::size_t i = 0; i < members.size(); ++i) parity[i % kPageBytes] ^= members[i];
  const JobDone done = run(ftl_lane, pages,
                           {.target = kTarget,
                            .target_capacity = kPageBytes,
                            .params = rain_params(kPageBytes, 3),
                            .kernel = KernelId::kRain});
  EXPECT_TRUE(get(kTarget, kPageBytes) == parity);
  EXPECT_EQ(done.status.value, crc_of(parity));
}

TEST_P(Lanes, a_large_job_takes_about_a_clock_for_each_beat) {
  const Nanos began = now();
  const JobDone done = run(compute_lane, {{1, 640'000}},
                           {.target = kTarget, .target_capacity = 4, .kernel = KernelId::kCrc32c});
  EXPECT_NEAR(done.execute_ns, (10'000 + 2 * 64 + sim::kComputeLaneCycles.alone) / 0.3, 50);
  EXPECT_NEAR(now() - began, done.execute_ns, 20);
}

TEST_P(Lanes, jobs_that_overlap_give_what_they_would_one_at_a_time) {
  constexpr std::uint32_t kJobs = 200;
  constexpr std::uint32_t kArena = 6000;
  std::mt19937 random(6);
  Data expected = get(0, 2 * kArena);
  for (std::uint32_t tag = 0; tag < kJobs; ++tag) {
    const std::uint32_t bytes = 1 + random() % 900;
    const CardAddress source = random() % kArena;
    const CardAddress target = (source + bytes + random() % (kArena - 2 * bytes)) % kArena;
    std::memcpy(&expected[target], &expected[source], bytes);
    compute_lane.jobs.write({source, target, bytes, bytes, {}, tag});
  }
  for (std::uint32_t tag = 0; tag < kJobs; ++tag) ASSERT_EQ(await(compute_lane.done).tag, tag);
  EXPECT_TRUE(get(0, expected.size()) == expected);
}

TEST_P(Lanes, a_job_alone_pays_the_latency_twice_and_a_busy_lane_not_at_all) {
  const auto clocks_for = [&](LanePorts& lane, std::uint32_t jobs) {
    const Nanos began = now();
    for (std::uint32_t job = 0; job < jobs; ++job) {
      lane.jobs.write({CardAddress{job} * kPageBytes, kTarget, kPageBytes, kPageBytes});
    }
    for (std::uint32_t job = 0; job < jobs; ++job) await(lane.done);
    return static_cast<double>(now() - began) * 0.3;
  };
  for (const auto& [lane, fixed] : {std::pair{&ftl_lane, sim::kFtlLaneCycles},
                                    std::pair{&compute_lane, sim::kComputeLaneCycles}}) {
    const double alone = clocks_for(*lane, 1);
    EXPECT_NEAR(alone, 64 + 2 * 64 + fixed.alone, 1.5);
    EXPECT_NEAR((clocks_for(*lane, 101) - alone) / 100, 64 + fixed.between, 0.5);
  }
}

TEST_P(Lanes, two_lanes_share_the_bandwidth) {
  constexpr std::uint32_t kBytes = 256 * 1024;
  const Nanos began = now();
  ftl_lane.jobs.write({0, kTarget, kBytes, kBytes});
  compute_lane.jobs.write({0, kTarget + kBytes, kBytes, kBytes});
  await(ftl_lane.done);
  await(compute_lane.done);
  EXPECT_NEAR(now() - began, 4 * kBytes / card.profile().memory_gb_per_s, 700);
}

class Flash : public Executors {
 protected:
  static constexpr CardAddress kData = 64;
  static constexpr CardAddress kSpare = 2 * kPageBytes;
  // The RTL's controller and its sweep of the timers.
  static constexpr Nanos kLateNs = 250;

  void start(FlashOpKind kind, std::uint16_t plane, std::uint32_t page = 0, std::uint8_t reg = 0,
             std::uint32_t target = 0) {
    flash.ops.write({kind, reg, false, plane, page, target, kData, kSpare});
  }

  // Expects the next report, `lasts` after `began`.
  FlashDone expect(FlashOpKind kind, Nanos began, Nanos lasts,
                   FlashStatus status = FlashStatus::kOk) {
    const FlashDone done = await(flash.done);
    EXPECT_EQ(done.kind, kind);
    EXPECT_EQ(done.status, status);
    EXPECT_GE(now(), began + lasts);
    EXPECT_LE(now(), began + lasts + kLateNs);
    return done;
  }

  template <typename... Fields>
  void run(FlashOpKind kind, Nanos lasts, Fields... fields) {
    start(kind, fields...);
    expect(kind, now(), lasts);
  }

  // Returns the page and then its spare.
  Data program(std::uint16_t plane, std::uint32_t page, std::uint32_t crc_error = 0) {
    const Data data = noise(kPageBytes, page);
    const Spare spare{.kind = PageKind::kData, .crc = crc_of(data) ^ crc_error, .sequence = page};
    put(kData, data);
    put(kSpare, std::as_bytes(std::span(&spare, 1)));
    Data written = buffers();
    run(FlashOpKind::kLoad, timing.transfer_ns, plane);
    put(0, Data(3 * kPageBytes));
    run(FlashOpKind::kProgram, is_slow_page(page % 16) ? timing.slow_program_ns : timing.program_ns,
        plane, page);
    return written;
  }

  Data buffers() const {
    Data both = get(kData, kPageBytes);
    std::ranges::copy(get(kSpare, sizeof(Spare)), std::back_inserter(both));
    return both;
  }

  FlashTiming timing = card.config().timing;
};

TEST_P(Flash, each_page_of_a_block_comes_back_after_its_own_time) {
  for (std::uint32_t page = 16; page < 32; ++page) {
    const Data written = program(11, page);
    run(FlashOpKind::kSense, is_slow_page(page % 16) ? timing.slow_read_ns : timing.read_ns, 11,
        page, 1);
    run(FlashOpKind::kUnload, timing.transfer_ns, 11, 0, 1);
    ASSERT_TRUE(buffers() == written);
  }
}

TEST_P(Flash, a_register_keeps_its_page_through_an_erase_and_an_erased_spare_is_zero) {
  const Data written = program(3, 0);
  run(FlashOpKind::kCopyback, timing.read_ns + timing.program_ns, 3, 0, 0, 32);
  run(FlashOpKind::kSense, timing.read_ns, 3, 32, 1);
  run(FlashOpKind::kErase, timing.erase_ns, 3, 40);
  run(FlashOpKind::kSense, timing.read_ns, 3, 32, 0);
  run(FlashOpKind::kUnload, timing.transfer_ns, 3, 0, 1);
  EXPECT_TRUE(buffers() == written);
  run(FlashOpKind::kUnloadSpare, timing.transfer_ns / 16, 3, 0, 0);
  EXPECT_EQ(get(kSpare, sizeof(Spare)), Data(sizeof(Spare)));
}

TEST_P(Flash, an_unload_reports_the_header_of_its_spare) {
  const Data written = program(5, 32);
  start(FlashOpKind::kSense, 5, 32, 1);
  EXPECT_EQ(expect(FlashOpKind::kSense, now(), timing.read_ns).spare.kind, PageKind::kErased);
  for (const FlashOpKind kind : {FlashOpKind::kUnloadSpare, FlashOpKind::kUnload}) {
    start(kind, 5, 0, 1);
    const SpareHeader header = await(flash.done).spare;
    EXPECT_EQ(header.sequence, 32);
    EXPECT_EQ(std::memcmp(&header, &written[kPageBytes], sizeof header), 0);
  }
}

TEST_P(Flash, a_register_keeps_an_erased_page_that_is_then_programmed) {
  run(FlashOpKind::kSense, timing.read_ns, 4, 0, 1);
  program(4, 0);
  start(FlashOpKind::kUnloadSpare, 4, 0, 1);
  EXPECT_EQ(await(flash.done).spare.kind, PageKind::kErased);
}

TEST_P(Flash, an_unload_checks_the_crc) {
  program(0, 0, 0x100);
  run(FlashOpKind::kSense, timing.read_ns, 0);
  start(FlashOpKind::kUnload, 0);
  expect(FlashOpKind::kUnload, now(), timing.transfer_ns, FlashStatus::kBadCrc);
}

TEST_P(Flash, a_channel_serves_its_other_plane_during_a_copyback) {
  const Data written = program(8, 0);
  const Nanos began = now();
  start(FlashOpKind::kCopyback, 0, 0, 0, 16);
  run(FlashOpKind::kSense, timing.read_ns, 8);
  run(FlashOpKind::kUnload, timing.transfer_ns, 8);
  EXPECT_TRUE(buffers() == written);
  expect(FlashOpKind::kCopyback, began, timing.read_ns + timing.program_ns);
}

TEST_P(Flash, a_suspended_erase_goes_on_where_it_stopped) {
  start(FlashOpKind::kErase, 2);
  run(FlashOpKind::kSuspend, timing.suspend_ns, 2);
  run(FlashOpKind::kSense, timing.read_ns, 2, 16);
  start(FlashOpKind::kResume, 2);
  // The suspend was issued a few clocks after the erase.
  expect(FlashOpKind::kErase, now() - 20, timing.erase_ns - timing.suspend_ns);
  start(FlashOpKind::kSuspend, 2);
  expect(FlashOpKind::kSuspend, now(), 0, FlashStatus::kTooLate);
}

TEST_P(Flash, an_untimed_operation_takes_only_the_time_to_move_its_bytes) {
  const Nanos began = now();
  flash.ops.write({.kind = FlashOpKind::kCopyback, .untimed = true, .target_page = 16});
  EXPECT_EQ(await(flash.done).status, FlashStatus::kOk);
  EXPECT_LT(now() - began, 1200);
}

INSTANTIATE_TEST_SUITE_P(Conformance, Lanes, both_backends(), backend_name);
INSTANTIATE_TEST_SUITE_P(Conformance, Flash, both_backends(), backend_name);

}  // namespace
}  // namespace omniflash::conformance
