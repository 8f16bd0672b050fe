// CRC32C, RAIN and the example user's kernel, as the model runs them.
#include "sim/model/kernels/engines.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "driver/abi/rain.hpp"
#include "hls/kernels/crc32c/crc32c.hpp"
#include "host/kernels/crc32c.hpp"
#include "tests/support/data.hpp"

namespace omniflash::sim {
namespace {

using Buffer = std::vector<std::byte>;

const Buffer kNoise = test::random_bytes((kRainMaxPages + 1) * kPageBytes, 7);
constexpr auto kByteFilter = static_cast<KernelId>(24);

Bytes noise(std::size_t bytes) { return Bytes(kNoise).last(bytes); }

class EnginesTest : public testing::Test {
 protected:
  KernelResult run(KernelId kernel, const KernelParams& params, Bytes input) {
    const EngineResult result = engines_.run(kernel, params, {&input, 1});
    return {result.status, {result.output.begin(), result.output.end()}};
  }

  Engines engines_;
};

TEST_F(EnginesTest, crc32c_gives_the_values_in_rfc_3720) {
  Buffer rising(32);
  for (unsigned index = 0; index < 32; ++index) rising[index] = std::byte(index);
  const std::pair<Buffer, std::uint32_t> vectors[] = {
      {Buffer(32), 0x8A9136AA},
      {Buffer(32, std::byte{0xFF}), 0x62A8AB43},
      {rising, 0x46DD794E},
      {Buffer(rising.rbegin(), rising.rend()), 0x113FDB5C}};
  for (const auto& [input, crc] : vectors) {
    const KernelResult result = run(KernelId::kCrc32c, crc32c_params(), input);
    EXPECT_EQ(result.status.value, crc);
    EXPECT_TRUE(std::ranges::equal(result.output, std::as_bytes(std::span(&crc, 1))));
    EXPECT_EQ(crc32c(input), crc);
  }
}

TEST_F(EnginesTest, crc32c_continues_and_combines_wherever_a_message_is_cut) {
  const Bytes whole = noise(300);
  for (std::size_t cut = 0; cut <= whole.size(); ++cut) {
    const Bytes head = whole.first(cut), tail = whole.subspan(cut);
    EXPECT_EQ(run(KernelId::kCrc32c, crc32c_params(crc32c(head)), tail).status.value,
              crc32c(whole));
    EXPECT_EQ(crc32c(tail, crc32c(head)), crc32c(whole));
    EXPECT_EQ(crc32c_combine(crc32c(head), crc32c(tail), tail.size()), crc32c(whole));
  }
}

TEST(Crc32cCombine, holds_past_four_gibibytes) {
  // The polynomial has period 2^31 - 1, so that many more bytes move a CRC back to where it was.
  constexpr std::uint64_t kPeriod = (std::uint64_t{1} << 31) - 1;
  const Bytes whole = kNoise, head = whole.first(5), tail = whole.subspan(5);
  for (const std::uint64_t periods : {1ULL, 3ULL, 0x1'2345'6789ULL}) {
    EXPECT_EQ(crc32c_combine(crc32c(head), crc32c(tail), tail.size() + periods * kPeriod),
              crc32c(whole));
  }
}

TEST_F(EnginesTest, rain_gives_the_xor_of_a_stripe_of_any_width) {
  for (const std::uint32_t page_bytes : {64U, 192U, kPageBytes}) {
    for (std::uint32_t pages = 1; pages <= kRainMaxPages; ++pages) {
      const Bytes stripe = noise(page_bytes * pages);
      Buffer parity(page_bytes);
      for (std::size_t at = 0; at < stripe.size(); ++at) parity[at % page_bytes] ^= stripe[at];
      const KernelResult result = run(KernelId::kRain, rain_params(page_bytes, pages), stripe);
      EXPECT_EQ(result.status.code, KernelCode::kOk);
      EXPECT_EQ(result.output, parity);
    }
  }
}

TEST_F(EnginesTest, rain_refuses_a_stripe_that_it_cannot_fold) {
  for (const KernelParams& params : {rain_params(0, 2), rain_params(96, 2), rain_params(4160, 1),
                                     rain_params(64, 0), rain_params(64, 33)}) {
    const KernelResult result =
        run(KernelId::kRain, params, noise(params.word[0] * params.word[1]));
    EXPECT_EQ(result.status.code, KernelCode::kBadParams);
    EXPECT_TRUE(result.output.empty());
  }
  for (const std::size_t bytes : {0, 64, 127, 129, 192}) {
    EXPECT_EQ(run(KernelId::kRain, rain_params(64, 2), noise(bytes)).status.code,
              KernelCode::kCorruptInput);
  }
}

TEST_F(EnginesTest, runs_a_users_kernel_by_its_id) {
  for (const std::size_t bytes : {0, 1, 64, 65, 5000}) {
    for (const auto& [lowest, highest] : {std::pair{0U, 255U}, {48U, 57U}, {0xA5U, 0xA5U}}) {
      Buffer kept;
      for (const std::byte byte : noise(bytes)) {
        if (std::byte(lowest) <= byte && byte <= std::byte(highest)) kept.push_back(byte);
      }
      const KernelResult result = run(kByteFilter, {{lowest, highest}}, noise(bytes));
      EXPECT_EQ(result.output, kept);
      EXPECT_EQ(result.status.value, kept.size());
    }
  }
  EXPECT_EQ(run(kByteFilter, {{9, 1}}, noise(5000)).status.code, KernelCode::kBadParams);
}

TEST_F(EnginesTest, says_when_there_is_no_such_kernel) {
  for (const KernelId id : {KernelId::kCopy, static_cast<KernelId>(15)}) {
    EXPECT_EQ(run(id, {}, noise(1)).status.code, KernelCode::kNoSuchKernel);
  }
}

}  // namespace
}  // namespace omniflash::sim
