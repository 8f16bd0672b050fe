#include "hls/kernels/lz4_compress/lz4_compress.hpp"

#include <gtest/gtest.h>
#include <lz4.h>

#include <memory>

#include "sim/model/kernels/harness.hpp"
#include "tests/hls/lz4_compress/samples.hpp"

namespace omniflash::test::lz4c {
namespace {

const char* chars(const std::byte* bytes) { return reinterpret_cast<const char*>(bytes); }

// liblz4 lets some breaches of the end-of-block rules pass, so they are checked here.
void expect_legal_ending(const Data& block, std::size_t size) {
  std::size_t at = 0;
  const auto next = [&] { return std::to_integer<std::size_t>(block.at(at++)); };
  const auto length = [&](std::size_t value) {
    for (std::size_t more = value == 15 ? 255 : 0; more == 255; value += more) more = next();
    return value;
  };
  for (std::size_t position = 0;;) {
    const std::size_t token = next();
    const std::size_t literals = length(token >> 4);
    at += literals;
    position += literals;
    if (at == block.size()) return;
    EXPECT_LE(position + 12, size) << "a match starts too late";
    EXPECT_NE(next() | next(), 0) << "an offset is zero";
    position += length(token & 15) + 4;
    EXPECT_LE(position + 5, size) << "a match ends too late";
  }
}

void expect_block_of(const Data& block, sim::Bytes message) {
  const int size = static_cast<int>(message.size());
  EXPECT_LE(block.size(), LZ4_compressBound(size));
  Data restored(size + 1);
  ASSERT_EQ(LZ4_decompress_safe(chars(block.data()), reinterpret_cast<char*>(restored.data()),
                                static_cast<int>(block.size()), size),
            size);
  EXPECT_TRUE(std::equal(message.begin(), message.end(), restored.begin())) << size << " bytes";
  expect_legal_ending(block, size);
}

class Lz4Compress : public testing::Test {
 protected:
  const sim::KernelResult& run(sim::Bytes message) {
    return harness_.run(*kernel_, lz4_compress_params(), message);
  }

  // Compresses, and checks the block against liblz4's decoder.
  Data compress(sim::Bytes message) {
    const sim::KernelResult& result = run(message);
    EXPECT_EQ(result.status.code, KernelCode::kOk);
    EXPECT_EQ(result.status.value, result.output.size());
    expect_block_of(result.output, message);
    return result.output;
  }

 private:
  std::unique_ptr<kernels::Lz4Compress> kernel_ = std::make_unique<kernels::Lz4Compress>();
  sim::KernelHarness harness_;
};

TEST_F(Lz4Compress, liblz4_restores_every_edge_size) {
  for (const Data& message : edge_sizes()) compress(message);
}

TEST_F(Lz4Compress, liblz4_restores_every_edge_length) {
  for (const Data& message : edge_lengths()) compress(message);
}

TEST_F(Lz4Compress, liblz4_restores_seeded_messages) {
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    SCOPED_TRACE(seed);
    compress(any_message(seed % 20 == 0 ? kLz4BlockBytes : 600, seed));
  }
}

TEST_F(Lz4Compress, an_empty_message_is_one_zero_token) { EXPECT_EQ(compress({}), Data(1)); }

TEST_F(Lz4Compress, a_long_run_costs_little_more_than_its_length_bytes) {
  for (std::size_t period = 1; period <= 70; ++period) {
    EXPECT_LE(compress(periodic(kLz4BlockBytes, period)).size(), kLz4BlockBytes / 255 + period + 48)
        << "period " << period;
  }
}

TEST_F(Lz4Compress, finds_a_repeat_at_the_far_end_of_the_message) {
  const Data noise = random_bytes(1000, 1);
  const Data message = joined(joined(noise, Data(kLz4BlockBytes - 2000)), noise);
  EXPECT_LT(compress(message).size(), 1400);
}

TEST_F(Lz4Compress, a_block_does_not_depend_on_earlier_messages) {
  const Data message = patchwork(3001, 8, 40, 1);
  const Data first = compress(message);
  compress(joined(message, message));
  EXPECT_EQ(compress(message), first);
}

TEST_F(Lz4Compress, refuses_a_message_over_64_kib_and_takes_the_next) {
  for (const std::size_t excess : {1, 64, 100'000}) {
    const Data message = patchwork(kLz4BlockBytes + excess, 8, 40, excess);
    const sim::KernelResult& result = run(message);
    EXPECT_EQ(result.status.code, KernelCode::kBadParams);
    EXPECT_EQ(result.status.value, 0);
    expect_block_of(result.output, sim::Bytes(message).first(kLz4BlockBytes));
    compress(periodic(100, 3));
  }
}

TEST_F(Lz4Compress, keeps_94_percent_of_liblz4s_ratio_on_the_corpus) {
  SKIP_WITHOUT_DATA();
  std::vector<char> reference(lz4_compress_bound(kLz4BlockBytes));
  for (const std::size_t block_bytes : {kPageBytes, kLz4BlockBytes}) {
    double our_bytes = 0;
    double liblz4_bytes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(data_folder() / "corpus")) {
      const Data file = read_file(entry);
      for (std::size_t at = 0; at < file.size(); at += block_bytes) {
        const auto message = sim::Bytes(file).subspan(at, std::min(block_bytes, file.size() - at));
        our_bytes += compress(message).size();
        liblz4_bytes += LZ4_compress_default(chars(message.data()), reference.data(),
                                             message.size(), reference.size());
      }
    }
    EXPECT_GE(liblz4_bytes / our_bytes, 0.94) << block_bytes << "-byte blocks";
  }
}

}  // namespace
}  // namespace omniflash::test::lz4c
