// The shipped driver against both backends, and against faults that only the RTL's bus can have.

#include <gmock/gmock.h>
#include <unistd.h>

#include "driver/abi/lz4.hpp"
#include "driver/device.hpp"
#include "host/kernels/lz4.hpp"
#include "host/open/backend.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/rtl/rtl_device.hpp"
#include "tests/rtl/system/support.hpp"

namespace omniflash::conformance {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

template <typename Source>
struct Drive {
  Drive(const Source& source, const char* name)
      : backend(source, {.backend = name, .card = {.shared_bytes = kSharedBytes}}, clock) {}

  Data read(std::uint64_t first_page, std::size_t pages) {
    Data data(pages * kPageBytes);
    device.read(first_page, data);
    return data;
  }

  CardBuffer on_card(const Data& data) {
    CardBuffer buffer = device.memory().allocate(data.size());
    std::ranges::copy(data, buffer.bytes().begin());
    buffer.to_device(0, data.size());
    return buffer;
  }

  Pending start_crc(const CardBuffer& input, const CardBuffer& output) {
    const Segment segment{SegmentKind::kInput, static_cast<std::uint32_t>(input.size()),
                          input.address()};
    return device.start({KernelId::kCrc32c, {}, {&segment, 1}, {output.address(), output.size()}});
  }

  sim::CardBus& bus() { return dynamic_cast<sim::RtlDevice&>(backend.device()).board().bus(); }

  sim::SimClock clock;
  Backend backend;
  Device device{backend.transport(), clock, {.timeout_ns = 2'000'000'000}};
};

class Driver : public testing::TestWithParam<const char*> {};

TEST_P(Driver, reads_back_what_it_wrote_through_garbage_collection) {
  Drive drive(tiny_profile(), GetParam());
  const std::uint64_t pages = drive.device.identity().capacity_pages;
  Data contents = noise(pages * kPageBytes, 1);
  drive.device.write(0, contents);
  std::mt19937 random(2);
  while (drive.device.counters().erased_blocks < 8) {
    const std::uint64_t first = random() % (pages - 20);
    const Data data = noise((1 + random() % 20) * kPageBytes, first);
    drive.device.write(first, data);
    std::ranges::copy(data, &contents[first * kPageBytes]);
  }
  EXPECT_TRUE(drive.read(0, pages) == contents);
}

TEST_P(Driver, reads_decompresses_and_sums_in_one_command) {
  Drive drive(tiny_profile(), GetParam());
  Data content = noise(kLz4BlockBytes, 3);
  for (std::size_t i = 9000; i < content.size(); ++i) content[i] = content[i % 8191];
  Data block(4 * kPageBytes);
  const auto block_bytes = static_cast<std::uint32_t>(lz4::compress_block(content, block));
  drive.device.write(5, block);
  drive.device.write(100, noise(200 * kPageBytes, 4));  // pushes the block out of the write buffer

  const CardBuffer staging = drive.device.memory().allocate(block.size());
  const CardBuffer output = drive.device.memory().allocate(content.size() + 3);
  const Segment segments[] = {{SegmentKind::kLoad, 4 * kPageBytes, staging.address(), 5},
                              {SegmentKind::kInput, block_bytes, staging.address()}};
  const Outcome outcome = drive.device.run({KernelId::kLz4Decompress,
                                            lz4_decompress_params(),
                                            segments,
                                            {output.address() + 3, content.size()},
                                            true});

  output.from_device(0, output.size());
  EXPECT_TRUE(std::ranges::equal(output.bytes().subspan(3), content));
  const ResultRecord& record = outcome.record;
  EXPECT_EQ(record.output_crc32c, sim::crc32c_of(content.data(), content.size()));
  EXPECT_GE(record.transfer_ns, 140'000);        // a sense and a transfer
  EXPECT_GE(record.execute_ns, 2 * 1024 / 0.3);  // two kernels, each at most a beat a clock
  const Nanos counted = record.queue_ns + record.transfer_ns + record.execute_ns;
  EXPECT_LE(counted, outcome.completed_at - outcome.submitted_at);
  EXPECT_GE(counted + 3000, outcome.completed_at - outcome.submitted_at);
}

TEST_P(Driver, the_wait_behind_another_command_is_queue_time) {
  Drive drive(sim::load_profile("smartssd", {"link_latency_us=0"}), GetParam());
  const CardBuffer large = drive.on_card(noise(1U << 20U, 5));
  const CardBuffer small = drive.on_card(noise(64, 6));
  const CardBuffer output = drive.device.memory().allocate(4);
  Pending first = drive.start_crc(large, output);
  const ResultRecord second = drive.start_crc(small, output).wait().record;
  EXPECT_NEAR(second.queue_ns, first.wait().record.execute_ns, 2000);
  EXPECT_LT(second.execute_ns, 500);
  EXPECT_EQ(second.transfer_ns, 0);
}

INSTANTIATE_TEST_SUITE_P(Conformance, Driver, both_backends(), backend_name);

TEST(RtlFaults, an_axi_error_fails_its_command_and_the_next_one_works) {
  Drive drive(sim::load_profile("smartssd"), "rtl");
  const Data data = noise(3 * kPageBytes, 7);
  const CardBuffer input = drive.on_card(data);
  const CardBuffer output = drive.device.memory().allocate(4);
  for (const CardAddress address : {input.address() + 5000, output.address()}) {
    drive.bus().fail(address, 1);
    EXPECT_EQ(drive.start_crc(input, output).wait_for_status().status, Status::kDataTransferError);
    drive.bus().fail(0, 0);
    EXPECT_EQ(drive.start_crc(input, output).wait().record.kernel.value,
              sim::crc32c_of(data.data(), data.size()));
  }
}

TEST(RtlFaults, an_axi_error_in_a_buffer_is_reported_and_one_in_the_nand_is_mended_from_parity) {
  Drive drive(tiny_profile(), "rtl");
  const Data data = noise(200 * kPageBytes, 10);
  drive.device.write(0, data);
  drive.backend.device().run_until(kNever, 0);
  const CardBuffer buffer = drive.device.memory().allocate(kPageBytes);
  drive.bus().fail(buffer.address(), 1);
  EXPECT_EQ(drive.device.start_read({3, 1}, buffer.address()).wait_for_status().status,
            Status::kDataTransferError);
  EXPECT_EQ(drive.device.start_write({3, 1}, buffer.address()).wait_for_status().status,
            Status::kDataTransferError);
  drive.bus().fail(0, 0);
  EXPECT_EQ(drive.device.start_read({3, 1}, buffer.address()).wait().status, Status::kSuccess);

  // Last, because the FTL takes a failed sense for a dead plane and turns read-only.
  const std::span<std::byte> memory = drive.backend.card().memory();
  const auto pages = memory.subspan(drive.backend.card().layout().nand_pages);
  const auto found = std::ranges::search(pages, std::span(data).first(kPageBytes));
  ASSERT_FALSE(found.empty());
  drive.bus().fail(found.data() - memory.data(), 1);
  EXPECT_TRUE(drive.read(0, 200) == data);
  EXPECT_GE(drive.device.counters().regenerated_pages, 1);
}

TEST(RtlFaults, the_driver_names_the_stage_in_which_a_dead_device_stopped) {
  for (const auto& [lives_ns, stage] :
       {std::pair<Nanos, const char*>{0, "fetching"}, {5000, "execution"}}) {
    Drive drive(sim::load_profile("smartssd"), "rtl");
    const CardBuffer input = drive.on_card(noise(1U << 20U, 8));
    const CardBuffer output = drive.device.memory().allocate(4);
    Pending pending = drive.start_crc(input, output);
    drive.backend.device().run_until(drive.backend.device().now() + lives_ns, 0);
    drive.bus().hang(true);
    EXPECT_THAT([&] { pending.wait(); },
                ThrowsMessage<DeviceError>(HasSubstr(std::string("stopped in ") + stage)));
  }
}

TEST(RtlFaults, a_reset_in_mid_transfer_loses_no_acknowledged_write) {
  const std::filesystem::path image =
      testing::TempDir() + "rtl-" + std::to_string(getpid()) + ".img";
  sim::Image::create(image, tiny_profile(), true, true);
  const Data data = noise(150 * kPageBytes, 9);
  {
    Drive drive(image, "rtl");
    drive.device.write(0, data);
    sim::SimDevice& card = drive.backend.device();
    // Flushes are still under way. Stop with the NAND's port in the middle of a page.
    const std::uint64_t beats = drive.bus().beats();
    while (drive.bus().beats() < beats + 80 && card.next_event() != kNever)
      card.run_until(card.next_event(), 0);
    ASSERT_NE(card.next_event(), kNever);
    drive.bus().hang(true);
  }
  for (const char* backend : {"rtl", "model"})
    EXPECT_TRUE(Drive(image, backend).read(0, 150) == data) << backend;
  std::filesystem::remove(image);
}

TEST(RtlFaults, nand_that_the_emulator_cannot_be_is_refused_by_name) {
  for (const std::string change :
       {"channels=16", "planes_per_channel=9", "pages_per_block=48", "erase_us=1500000"}) {
    EXPECT_THAT([&] { Drive(sim::load_profile("small", {change}), "rtl"); },
                ThrowsMessage<InputError>(HasSubstr(change.substr(0, change.find('=')))));
  }
}

}  // namespace
}  // namespace omniflash::conformance
