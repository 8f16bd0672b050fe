#include "host/block/flash_device.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <vector>

#include "host/open/backend.hpp"
#include "sim/clock/sim_clock.hpp"
#include "tests/host/files/ram_card.hpp"

namespace omniflash::block {
namespace {

using Bytes = std::vector<std::byte>;

Bytes read_from(BlockDevice& blocks, std::uint64_t offset, std::size_t count) {
  Bytes found(count);
  blocks.read(offset, found);
  return found;
}

template <typename Request>
int errno_from(Request request) {
  try {
    request();
    return 0;
  } catch (const std::exception& error) {
    return errno_of(error);
  }
}

// The whole model, on fibres: requests interleave at every wait, and the same way each run.
struct ModelDrive {
  explicit ModelDrive(const std::vector<std::string>& changes = {}, DeviceOptions options = {})
      : backend(sim::load_profile("small", changes), {}, clock),
        device(backend.transport(), clock, options) {}

  sim::SimClock clock;
  Backend backend;
  Device device;
  FlashDevice blocks{device};
};

TEST(FlashDevice, matches_a_byte_array_at_every_kind_of_edge) {
  ModelDrive drive;
  Bytes model(std::size_t{1100} * kPageBytes);
  std::mt19937 random(1);
  for (const std::size_t offset : {0, 1, 4095, 4096, 6000}) {
    for (const std::size_t count : {0, 1, 2192, 4095, 4096, 4097, 8192, 2 << 20, (4 << 20) + 5}) {
      const auto range = std::span(model).subspan(offset, count);
      std::ranges::generate(range, [&] { return static_cast<std::byte>(random() | 1U); });
      drive.blocks.write(offset, range);
      ASSERT_TRUE(std::ranges::equal(read_from(drive.blocks, offset, count), range));
      const auto cleared = range.subspan(count / 3);
      std::ranges::fill(cleared, std::byte{0});
      drive.blocks.trim(offset + count / 3, cleared.size());
      const auto around = std::span(model).first(offset + count + kPageBytes);
      ASSERT_TRUE(std::ranges::equal(read_from(drive.blocks, 0, around.size()), around))
          << count << " bytes at " << offset;
    }
  }
}

TEST(FlashDevice, writers_that_share_pages_never_undo_each_other) {
  ModelDrive drive;
  constexpr std::size_t kShare = 1500;
  std::vector<std::unique_ptr<Thread>> writers;
  writers.reserve(12);
  for (unsigned writer = 0; writer < 12; ++writer) {
    writers.push_back(drive.clock.spawn([&drive, writer] {
      for (unsigned round = 0; round < 40; ++round) {
        const Bytes mine(kShare, static_cast<std::byte>(round % 4 == 3 ? 0 : round + writer + 1));
        if (round % 4 == 3) drive.blocks.trim(writer * kShare, kShare);
        if (round % 4 != 3) drive.blocks.write(writer * kShare, mine);
        drive.clock.sleep_until(drive.clock.now() + Nanos{1000} * writer);
        ASSERT_EQ(read_from(drive.blocks, writer * kShare, kShare), mine);
      }
    }));
  }
  for (const auto& writer : writers) writer->join();
}

TEST(FlashDevice, a_part_write_never_undoes_a_whole_page_write_or_trim) {
  ModelDrive drive;
  for (unsigned round = 0; round < 100; ++round) {
    const auto value = static_cast<std::byte>(round % 2 == 0 ? round + 1 : 0);
    const auto part = drive.clock.spawn([&] { drive.blocks.write(0, Bytes(1, std::byte{255})); });
    drive.clock.sleep_until(drive.clock.now() + Nanos{20} * round);
    if (value == std::byte{0}) drive.blocks.trim(0, kPageBytes);
    if (value != std::byte{0}) drive.blocks.write(0, Bytes(kPageBytes, value));
    part->join();
    ASSERT_EQ(read_from(drive.blocks, 1, kPageBytes - 1), Bytes(kPageBytes - 1, value));
  }
}

TEST(FlashDevice, takes_no_write_while_one_that_timed_out_may_still_land) {
  ModelDrive drive({}, {.timeout_ns = 1'000'000});
  const Bytes twice_the_buffer(std::size_t{2} << 20U, std::byte{1});
  const Bytes later(kPageBytes, std::byte{2});
  const std::uint64_t last_page = twice_the_buffer.size() - kPageBytes;
  EXPECT_EQ(errno_from([&] { drive.blocks.write(0, twice_the_buffer); }), EIO);
  EXPECT_THROW(drive.blocks.write(last_page, later), RequestError);
  drive.clock.sleep_until(drive.clock.now() + 1'000'000'000);
  EXPECT_FALSE(drive.device.stalled());
}

TEST(FlashDevice, failures_become_errnos_and_a_failed_read_writes_nothing) {
  sim::SimClock clock;
  test::RamCard card(clock, 4);
  Device device(card, clock);
  unsigned syncs = 0;
  FlashDevice blocks(device, [&] { ++syncs; });
  const Bytes two(2, std::byte{7});
  const std::uint64_t end = blocks.size_bytes();
  EXPECT_EQ(errno_from([&] { read_from(blocks, end - 1, 2); }), EINVAL);
  EXPECT_EQ(errno_from([&] { blocks.write(end - 1, two); }), ENOSPC);
  EXPECT_EQ(errno_from([&] { blocks.trim(2, ~std::uint64_t{0}); }), ENOSPC);
  card.fail_reads = true;
  EXPECT_EQ(errno_from([&] { read_from(blocks, 0, 1); }), EIO);
  EXPECT_EQ(errno_from([&] { blocks.write(kPageBytes - 1, two); }), EIO);
  EXPECT_TRUE(card.flash.empty());
  card.fail_reads = false;
  card.fail_writes = true;
  EXPECT_EQ(errno_from([&] { blocks.write(0, two); }), EIO);
  card.fail_writes = false;
  blocks.write(0, two);
  blocks.flush();
  EXPECT_EQ(read_from(blocks, 0, 2), two);
  EXPECT_EQ(syncs, 1U);
  EXPECT_EQ(errno_of(DeviceError("", Status::kWriteProtected)), EROFS);
}

}  // namespace
}  // namespace omniflash::block
