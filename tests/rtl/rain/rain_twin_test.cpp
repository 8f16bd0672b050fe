#include "hls/kernels/rain/rain.hpp"
#include "tests/support/data.hpp"
#include "tests/support/twin.hpp"

namespace omniflash {
namespace {

const std::vector<std::byte> kNoise = test::random_bytes((kRainMaxPages + 1) * kPageBytes, 1);

sim::Message stripe(std::uint32_t page_bytes, std::uint32_t pages, std::size_t bytes) {
  return {rain_params(page_bytes, pages), sim::Bytes(kNoise).last(bytes)};
}

std::vector<sim::Message> every_width() {
  std::vector<sim::Message> messages;
  for (std::uint32_t pages = 1; pages <= kRainMaxPages; ++pages) {
    for (const std::uint32_t page_bytes : {64U, 128U, 64 * (31 + pages), kPageBytes}) {
      messages.push_back(stripe(page_bytes, pages, page_bytes * pages));
    }
  }
  return messages;
}

TEST(RainTwin, matches_the_hls_kernel_under_gaps_and_stalls) {
  test::expect_twin_matches<kernels::Rain>("rain", every_width());
}

TEST(RainTwin, fails_as_the_hls_kernel_does_and_then_works) {
  std::vector<sim::Message> messages;
  for (const std::uint32_t page_bytes : {0U, 63U, 64U, 128U, 4096U, 4160U, 8192U, 0x10040U}) {
    for (const std::uint32_t pages : {0U, 1U, 2U, 33U, 64U, 0x80000002U}) {
      for (const std::size_t bytes : {0, 1, 64, 127, 128, 129, 192, 256, 320, 8192, 8193}) {
        messages.push_back(stripe(page_bytes, pages, bytes));
      }
      messages.push_back(stripe(128, 3, 384));
    }
  }
  test::expect_twin_matches<kernels::Rain>("rain", messages);
}

TEST(RainTwin, takes_a_beat_every_clock_with_no_gap_between_stripes) {
  sim::Twin twin("rain");
  const std::vector<sim::Message> messages = every_width();
  // The very first beat waits a clock in the skid buffer for its parameters.
  EXPECT_LE(twin.run(messages, {.most_in_flight = 8}).refused_cycles, 1U);
}

TEST(RainTwin, is_charged_what_it_takes) {
  test::expect_charge_within_a_tenth("rain", KernelId::kRain, every_width());
}

}  // namespace
}  // namespace omniflash
