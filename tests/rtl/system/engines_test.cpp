// Conformance: several engines at once, and the check of what the card compresses.

#include <gtest/gtest.h>

#include "driver/abi/lz4.hpp"
#include "driver/device.hpp"
#include "host/kernels/lz4.hpp"
#include "host/open/backend.hpp"
#include "sim/clock/sim_clock.hpp"
#include "tests/rtl/system/support.hpp"

namespace omniflash::conformance {
namespace {

constexpr std::uint32_t kBytes = 16 << 10U;
constexpr std::uint32_t kRoom = 3 * kBytes;

class Engines : public testing::TestWithParam<const char*> {
 protected:
  Engines() {
    for (std::size_t i = 999; i < content.size(); ++i) content[i] = content[i % 997];
    std::ranges::copy(content, input.bytes().begin());
    input.to_device(0, kBytes);
  }

  Pending start(KernelId kernel, bool verify = false, std::uint32_t room = kRoom) {
    const Segment segment{SegmentKind::kInput, kBytes, input.address()};
    outputs.push_back(device.memory().allocate(kRoom));
    return device.start(
        {kernel, {}, {&segment, 1}, {outputs.back().address(), room}, false, verify});
  }

  double time_for(const std::vector<KernelId>& kernels) {
    const Nanos began = clock.now();
    std::vector<Pending> all;
    all.reserve(kernels.size());
    for (const KernelId kernel : kernels) all.push_back(start(kernel));
    for (Pending& pending : all) pending.wait();
    return static_cast<double>(clock.now() - began);
  }

  // Flips a bit of the block once it is in card memory, and before the card has read it back.
  KernelCode code_with_fault(std::size_t at, bool verify) {
    Pending pending = start(KernelId::kLz4Compress, verify);
    const std::span<std::byte> block = backend.card().memory().subspan(outputs.back().address());
    block[at] = std::byte{0};
    while (block[at] == std::byte{0} && !pending.ready()) clock.sleep_until(clock.now() + 50);
    block[at] ^= std::byte{0x10};
    return pending.wait_for_kernel().record.kernel.code;
  }

  sim::SimClock clock;
  Backend backend{sim::load_profile("smartssd", {"link_latency_us=0"}),
                  {.backend = GetParam(), .card = {.shared_bytes = kSharedBytes}},
                  clock};
  Device device{backend.transport(), clock};
  Data content = noise(kBytes, 1);
  CardBuffer input = device.memory().allocate(kBytes);
  std::vector<CardBuffer> outputs;
};

TEST_P(Engines, four_blocks_are_compressed_in_the_time_of_one) {
  const std::vector<KernelId> four(4, KernelId::kLz4Compress);
  time_for(four);  // a twin first empties its table
  const double one = time_for({KernelId::kLz4Compress});
  EXPECT_LT(time_for(four), 1.4 * one);
  EXPECT_GT(time_for(std::vector(5, KernelId::kLz4Compress)), 1.7 * one);
}

TEST_P(Engines, a_short_job_passes_a_long_one_of_another_kernel) {
  Pending slow = start(KernelId::kLz4Compress);
  const Outcome quick = start(KernelId::kCrc32c).wait();
  EXPECT_FALSE(slow.ready());
  EXPECT_EQ(quick.record.kernel.value, sim::crc32c_of(content.data(), content.size()));
}

TEST_P(Engines, a_verified_block_is_the_same_block) {
  const ResultRecord record = start(KernelId::kLz4Compress, true).wait().record;
  outputs.back().from_device(0, record.output_bytes);
  Data restored(kBytes);
  EXPECT_EQ(lz4::decompress_block(outputs.back().bytes().first(record.output_bytes), restored),
            kBytes);
  EXPECT_TRUE(restored == content);
  EXPECT_EQ(record.kernel.value, record.output_bytes);
}

TEST_P(Engines, verification_catches_a_planted_fault) {
  constexpr std::size_t kToken = 0;
  constexpr std::size_t kLiteral = 100;
  EXPECT_EQ(code_with_fault(kLiteral, false), KernelCode::kOk);
  EXPECT_EQ(code_with_fault(kLiteral, true), KernelCode::kMismatch);
  EXPECT_EQ(code_with_fault(kToken, true), KernelCode::kMismatch);
}

TEST_P(Engines, verification_needs_the_compressor_and_room) {
  EXPECT_EQ(start(KernelId::kCrc32c, true).wait_for_status().status, Status::kInvalidField);
  EXPECT_EQ(start(KernelId::kLz4Compress, true, kBytes).wait_for_kernel().record.kernel.code,
            KernelCode::kMismatch);
}

INSTANTIATE_TEST_SUITE_P(Conformance, Engines, both_backends(), backend_name);

}  // namespace
}  // namespace omniflash::conformance
