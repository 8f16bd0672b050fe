#include <bit>

#include "hls/kernels/xxh32/xxh32.hpp"
#include "host/kernels/lz4.hpp"
#include "tests/support/data.hpp"
#include "tests/support/twin.hpp"

namespace omniflash {
namespace {

const std::vector<std::byte> kNoise = test::random_bytes(8000, 1);

std::vector<sim::Message> every_length() {
  std::vector<sim::Message> messages;
  for (std::uint32_t bytes = 0; bytes <= 200; ++bytes) {
    messages.push_back({{{bytes, ~bytes, bytes << 24U, 0}}, sim::Bytes(kNoise).last(bytes)});
  }
  messages.push_back({{}, kNoise});
  return messages;
}

TEST(Xxh32Twin, matches_the_hls_kernel_under_gaps_and_stalls) {
  test::expect_twin_matches<kernels::Xxh32>("xxh32", every_length());
}

TEST(Xxh32Twin, takes_turns_with_libxxhash_on_one_checksum) {
  sim::Twin twin("xxh32");
  lz4::Checksum checksum;
  for (std::size_t at = 0, bytes = 0; at + bytes <= kNoise.size(); at += bytes++) {
    const sim::Bytes piece = sim::Bytes(kNoise).subspan(at, bytes);
    if (bytes % 3 == 1) {
      checksum.add(piece);
    } else {
      std::vector<std::byte> input(checksum.left_over().begin(), checksum.left_over().end());
      input.insert(input.end(), piece.begin(), piece.end());
      const sim::Message message{std::bit_cast<KernelParams>(checksum.accumulators()), input};
      ASSERT_TRUE(checksum.resume(twin.run(message).results[0].output, bytes));
    }
    ASSERT_EQ(checksum.value(), lz4::checksum(sim::Bytes(kNoise).first(at + bytes))) << bytes;
  }
}

TEST(Xxh32Twin, is_charged_what_it_takes) {
  test::expect_charge_within_a_tenth("xxh32", KernelId::kXxh32, every_length());
}

}  // namespace
}  // namespace omniflash
