#include "driver/device.hpp"

#include <gmock/gmock.h>

#include "driver/abi/crc32c.hpp"
#include "driver/base/wall_clock.hpp"
#include "host/kernels/crc32c.hpp"
#include "sim/clock/sim_clock.hpp"
#include "tests/support/data.hpp"
#include "tests/support/faulty_card.hpp"
#include "tests/support/threads.hpp"

namespace omniflash {
namespace {

using test::FaultyCard;
using test::quick_profile;
using test::random_bytes;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr DeviceOptions kImpatient{.timeout_ns = 5'000'000};

std::vector<std::byte> read_pages(Device& device, std::uint64_t first, std::size_t pages) {
  std::vector<std::byte> data(pages * kPageBytes);
  device.read(first, data);
  return data;
}

struct DeviceTest : testing::Test {
  sim::SimClock clock;
  FaultyCard card{clock, quick_profile(), kImpatient};
  Device& device = card.device;
};

TEST(Device, moves_more_than_one_command_holds_and_trims_more_ranges_than_one_takes) {
  sim::SimClock clock;
  FaultyCard card(clock, quick_profile());
  std::vector<std::byte> data = random_bytes(700 * kPageBytes, 1);
  card.device.write(3, data);
  card.device.flush();
  EXPECT_EQ(read_pages(card.device, 3, 700), data);
  EXPECT_EQ(card.device.counters().written_pages, 700);

  std::vector<PageRange> every_other;
  for (std::uint64_t page = 0; page < 700; page += 2) {
    every_other.push_back({3 + page, 1});
    std::fill_n(&data[page * kPageBytes], kPageBytes, std::byte{0});
  }
  card.device.trim(every_other);
  EXPECT_EQ(read_pages(card.device, 3, 700), data);
}

TEST(Device, many_threads_share_rings_that_are_too_small_for_them) {
  sim::SimClock simulated(2);
  WallClock wall;
  for (Clock* clock : std::initializer_list<Clock*>{&simulated, &wall}) {
    FaultyCard card(*clock, quick_profile(), {.queue_pairs = 2, .ring_entries = 3});
    test::run_together(*clock, 12, [&](unsigned thread) {
      for (unsigned round = 0; round < 10; ++round) {
        const auto data = random_bytes(2 * kPageBytes, thread * 100 + round);
        card.device.write(thread * 2, data);
        EXPECT_EQ(read_pages(card.device, thread * 2, 2), data);
      }
    });
    EXPECT_EQ(card.device.queue_length(), 0);
  }
}

TEST_F(DeviceTest, one_thread_may_start_more_commands_than_the_rings_hold) {
  const CardBuffer buffer = device.memory().allocate(kPageBytes);
  std::vector<Pending> reads(600);
  for (Pending& read : reads) read = device.start_read({0, 1}, buffer.address());
  EXPECT_GT(device.queue_length(), 500);
  for (auto read = reads.rbegin(); read != reads.rend(); ++read) read->wait();
  EXPECT_EQ(device.queue_length(), 0);
}

TEST_F(DeviceTest, a_compound_command_loads_computes_and_reports_its_times) {
  const auto data = random_bytes(512 * kPageBytes, 2);
  FaultyCard patient(clock, quick_profile());
  patient.device.write(0, data);
  const CardBuffer buffer = patient.device.memory().allocate(2 * kPageBytes + 4);
  const std::array segments{Segment{SegmentKind::kLoad, 2 * kPageBytes, buffer.address(), 1},
                            Segment{SegmentKind::kInput, 5000, buffer.address() + 7}};
  Pending pending = patient.device.start(
      {KernelId::kCrc32c, crc32c_params(), segments, {buffer.address() + 2 * kPageBytes, 4}});
  EXPECT_FALSE(pending.ready());
  clock.sleep_until(clock.now() + 10'000'000);
  EXPECT_TRUE(pending.ready());
  const ResultRecord record = pending.wait().record;
  EXPECT_EQ(record.kernel.value, crc32c(std::span(data).subspan(kPageBytes + 7, 5000)));
  EXPECT_GE(record.transfer_ns, 36'000);
  EXPECT_GE(record.execute_ns, 5000 / 64 * 10 / 3);
}

TEST_F(DeviceTest, a_failed_command_names_its_cause) {
  EXPECT_THAT([&] { read_pages(device, device.identity().capacity_pages, 1); },
              ThrowsMessage<DeviceError>(HasSubstr("a read: address past the end")));
}

TEST_F(DeviceTest, a_time_out_names_the_stage_that_stopped) {
  card.transport.hold_doorbells = true;
  EXPECT_THAT([&] { device.flush(); },
              ThrowsMessage<DeviceError>(HasSubstr("a flush within 5 ms: it stopped in fetching")));
  card.transport.ring_held();
  card.transport.lose_interrupts = true;
  EXPECT_THAT([&] { device.flush(); },
              ThrowsMessage<DeviceError>(HasSubstr("in completion, with 2")));

  FaultyCard slow(clock, sim::load_profile("small"), kImpatient);
  const auto more_than_its_buffer = random_bytes(512 * kPageBytes, 3);
  EXPECT_THAT([&] { slow.device.write(0, more_than_its_buffer); },
              ThrowsMessage<DeviceError>(HasSubstr("in execution, with 1")));
}

TEST_F(DeviceTest, the_buffer_of_a_timed_out_command_is_not_reused_until_it_completes) {
  const std::size_t free_before = device.memory().free_bytes();
  CardBuffer buffer = device.memory().allocate(kPageBytes);
  const CardAddress address = buffer.address();
  card.transport.hold_doorbells = true;
  EXPECT_THROW(device.start_read({0, 1}, address).wait(), DeviceError);
  buffer = {};
  EXPECT_TRUE(device.stalled());
  EXPECT_TRUE(device.memory().fenced({address + 100, 1}));
  EXPECT_NE(device.memory().allocate(kPageBytes).address(), address);

  card.transport.ring_held();
  clock.sleep_until(clock.now() + 1'000'000);
  EXPECT_FALSE(device.stalled());
  EXPECT_EQ(device.memory().free_bytes(), free_before);
  EXPECT_EQ(device.memory().allocate(kPageBytes).address(), address);
}

TEST_F(DeviceTest, buffers_never_overlap_and_free_space_joins_up_again) {
  CardMemory& memory = device.memory();
  const std::size_t all = memory.free_bytes();
  std::mt19937 random(4);
  std::vector<CardBuffer> buffers(50);
  for (int step = 0; step < 2000; ++step) {
    CardBuffer fresh = memory.allocate(1 + random() % 10'000);
    ASSERT_EQ(fresh.address() % (fresh.size() >= kPageBytes ? kPageBytes : kBeatBytes), 0);
    for (const CardBuffer& held : buffers) {
      ASSERT_TRUE(held.address() + held.size() <= fresh.address() ||
                  fresh.address() + fresh.size() <= held.address());
    }
    buffers[random() % buffers.size()] = std::move(fresh);
  }
  buffers.clear();
  EXPECT_TRUE(memory.try_allocate(all));
}

TEST_F(DeviceTest, an_allocation_waits_for_memory_but_not_for_ever) {
  CardBuffer all = device.memory().allocate(device.memory().free_bytes());
  EXPECT_THAT([&] { device.memory().allocate(1); },
              ThrowsMessage<Error>(HasSubstr("card memory is full")));
  const auto holder = clock.spawn([&] {
    clock.sleep_until(clock.now() + 1000);
    all = {};
  });
  EXPECT_TRUE(device.memory().allocate(1));
}

}  // namespace
}  // namespace omniflash
