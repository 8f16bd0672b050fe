#include "host/block/priority_queues.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "sim/clock/sim_clock.hpp"
#include "tests/support/data.hpp"

namespace omniflash::block {
namespace {

constexpr Nanos kMs = 1'000'000;
constexpr PacerOptions kRates{.peak_read_bytes_per_ns = 2, .peak_write_bytes_per_ns = 1};

// Each request takes a microsecond, so whatever else a caller waits is the pacer's doing.
struct Memory final : BlockDevice {
  explicit Memory(Clock& given) : clock(given) {}

  std::uint64_t size_bytes() const override { return bytes.size(); }
  void read(std::uint64_t offset, std::span<std::byte> target) override {
    std::ranges::copy(reach(offset, target.size()), target.begin());
  }
  void write(std::uint64_t offset, std::span<const std::byte> source) override {
    std::ranges::copy(source, reach(offset, source.size()).begin());
  }
  void trim(std::uint64_t offset, std::uint64_t count) override {
    std::ranges::fill(reach(offset, count), std::byte{});
  }
  void flush() override {}

  std::span<std::byte> reach(std::uint64_t offset, std::uint64_t count) {
    if (offset + count > bytes.size()) throw RequestError("past the end", EINVAL);
    clock.sleep_until(clock.now() + 1000);
    return std::span(bytes).subspan(offset, count);
  }

  Clock& clock;
  std::vector<std::byte> bytes = std::vector<std::byte>(1 << 20U);
};

struct Priorities : testing::Test {
  BlockDevice& foreground() { return queues.queue(Priority::kForeground); }
  BlockDevice& background() { return queues.queue(Priority::kBackground); }

  Nanos time_to_write(BlockDevice& queue) {
    const Nanos start = clock.now();
    for (int round = 0; round < 10; ++round) queue.write(0, data);
    return clock.now() - start;
  }

  sim::SimClock clock;
  Memory memory{clock};
  PriorityQueues queues{memory, clock, kRates};
  std::vector<std::byte> data = test::random_bytes(128 << 10U, 1);
  std::vector<std::byte> page = std::vector<std::byte>(kPageBytes);
};

TEST_F(Priorities, the_background_is_held_only_while_the_foreground_is_active) {
  EXPECT_EQ(time_to_write(background()), 10'000);
  const Nanos start = clock.now();
  foreground().read(0, page);
  EXPECT_EQ(clock.now() - start, 1000);
  EXPECT_NEAR(time_to_write(background()), 10 * data.size() / 0.1, 0.6 * kMs);
  clock.sleep_until(start + kRates.idle_after_ns);
  EXPECT_EQ(time_to_write(background()), 10'000);
}

TEST_F(Priorities, each_class_gets_its_share_when_both_would_take_it_all) {
  constexpr Nanos kEnd = 300 * kMs;
  double read = 0;
  double written = 0;
  const auto reader = clock.spawn([&] {
    for (std::vector<std::byte> found(data.size()); clock.now() < kEnd; read += found.size()) {
      foreground().read(0, found);
    }
  });
  for (; clock.now() < kEnd; written += data.size()) background().write(0, data);
  reader->join();
  EXPECT_NEAR(read / kRates.peak_read_bytes_per_ns / kEnd, 0.9, 0.04);
  EXPECT_GE(written / kRates.peak_write_bytes_per_ns / kEnd, 0.1);
  EXPECT_LE(written / kRates.peak_write_bytes_per_ns / kEnd, 0.11);
}

TEST_F(Priorities, a_request_that_is_cut_up_moves_the_same_bytes_or_none) {
  foreground().read(0, page);
  EXPECT_THROW(background().write(memory.size_bytes() - 100'000, data), RequestError);
  background().write(1234, data);
  background().trim(2000, 10);
  std::vector<std::byte> wanted(memory.size_bytes());
  std::ranges::copy(data, wanted.begin() + 1234);
  std::fill_n(wanted.begin() + 2000, 10, std::byte{});
  EXPECT_TRUE(memory.bytes == wanted);
  std::vector<std::byte> found(200'000);
  background().read(77, found);
  EXPECT_TRUE(std::ranges::equal(found, std::span(wanted).subspan(77, found.size())));
}

TEST_F(Priorities, a_share_under_the_floor_is_refused) {
  EXPECT_THROW(Pacer(clock, {1, 1, 0.09}), InputError);
  EXPECT_THROW(Pacer(clock, {1, 0}), InputError);
}

}  // namespace
}  // namespace omniflash::block
