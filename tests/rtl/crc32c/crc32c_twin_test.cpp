#include "hls/kernels/crc32c/crc32c.hpp"
#include "tests/support/data.hpp"
#include "tests/support/twin.hpp"

namespace omniflash {
namespace {

const std::vector<std::byte> kNoise = test::random_bytes(70'000, 1);

// Every length up to three beats, then some long ones, each continuing from another CRC.
std::vector<sim::Message> every_length() {
  std::vector<sim::Message> messages;
  const auto add = [&](std::uint32_t bytes) {
    messages.push_back({crc32c_params(bytes * 0x9E3779B9), sim::Bytes(kNoise).last(bytes)});
  };
  for (std::uint32_t bytes = 0; bytes <= 3 * kBeatBytes; ++bytes) add(bytes);
  for (const std::uint32_t bytes : {4095, 0, 0, 4096, 65'536, 1, 65'537}) add(bytes);
  return messages;
}

TEST(Crc32cTwin, matches_the_hls_kernel_under_gaps_and_stalls) {
  test::expect_twin_matches<kernels::Crc32c>("crc32c", every_length());
}

TEST(Crc32cTwin, takes_a_beat_every_clock_with_no_gap_between_messages) {
  const sim::TwinRun run = sim::Twin("crc32c").run(every_length(), {.most_in_flight = 16});
  EXPECT_EQ(run.refused_cycles, 0U);
}

TEST(Crc32cTwin, is_charged_what_it_takes) {
  test::expect_charge_within_a_tenth("crc32c", KernelId::kCrc32c, every_length());
}

}  // namespace
}  // namespace omniflash
