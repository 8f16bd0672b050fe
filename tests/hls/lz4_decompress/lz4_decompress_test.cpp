#include "hls/kernels/lz4_decompress/lz4_decompress.hpp"

#include <gtest/gtest.h>

#include <map>
#include <memory>

#include "tests/support/lz4_edge_cases.hpp"
#include "tests/support/lz4_oracle.hpp"

namespace omniflash::test {
namespace {

class Lz4DecompressTest : public testing::Test {
 protected:
  const sim::KernelResult& run(const Lz4Case& test) {
    return harness_.run(*kernel_, lz4_decompress_params(test.limit), test.block);
  }

 private:
  std::unique_ptr<kernels::Lz4Decompress> kernel_ = std::make_unique<kernels::Lz4Decompress>();
  sim::KernelHarness harness_;
};

TEST_F(Lz4DecompressTest, gives_each_edge_case_its_status) {
  for (const auto& [test, code] : lz4_edge_cases()) {
    const sim::KernelResult& result = run(test);
    EXPECT_EQ(result.status.code, code) << test.name;
    EXPECT_EQ(lz4_fault(test, result), "") << test.name;
  }
}

TEST_F(Lz4DecompressTest, takes_blocks_of_four_mebibytes_and_no_more) {
  for (const auto& [test, code] : lz4_largest_cases()) {
    const sim::KernelResult& result = run(test);
    EXPECT_EQ(result.status.code, code) << test.name;
    EXPECT_EQ(lz4_fault(test, result), "") << test.name;
  }
}

TEST_F(Lz4DecompressTest, restores_real_files) {
  SKIP_WITHOUT_DATA();
  for (const auto& entry : std::filesystem::directory_iterator(data_folder() / "corpus")) {
    const Buffer file = read_file(entry.path());
    for (std::size_t at = 0; at < file.size(); at += kLz4BlockBytes) {
      const auto piece =
          std::span(file).subspan(at, std::min<std::size_t>(kLz4BlockBytes, file.size() - at));
      ASSERT_TRUE(std::ranges::equal(run({"", liblz4_block(piece)}).output, piece))
          << entry.path() << " at " << at;
    }
  }
}

TEST_F(Lz4DecompressTest, random_cases_reach_every_verdict) {
  std::map<KernelCode, int> counts;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    ++counts[run(RandomLz4Case::make(seed)).status.code];
  }
  EXPECT_GT(counts[KernelCode::kOk], 200);
  EXPECT_GT(counts[KernelCode::kCorruptInput], 200);
  EXPECT_GT(counts[KernelCode::kOutputTooLarge], 50);
}

TEST_F(Lz4DecompressTest, the_oracle_sees_one_wrong_byte) {
  const Lz4Case test{"", BlockBuilder().add(8, 3, 40).finish(5)};
  sim::KernelResult result = run(test);
  result.output[20] ^= std::byte{1};
  EXPECT_NE(lz4_fault(test, result), "");
}

}  // namespace
}  // namespace omniflash::test
