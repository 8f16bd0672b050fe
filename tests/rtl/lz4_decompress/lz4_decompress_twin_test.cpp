#include <gtest/gtest.h>

#include <cstdlib>

#include "hls/kernels/lz4_decompress/lz4_decompress.hpp"
#include "tests/support/lz4_edge_cases.hpp"
#include "tests/support/lz4_oracle.hpp"
#include "tests/support/twin.hpp"

namespace omniflash::test {
namespace {

constexpr const char* kTwin = "lz4_decompress";

std::vector<sim::Message> messages_of(const std::vector<Lz4Case>& cases) {
  std::vector<sim::Message> messages;
  messages.reserve(cases.size());
  for (const Lz4Case& test : cases)
    messages.push_back({lz4_decompress_params(test.limit), test.block});
  return messages;
}

std::vector<Lz4Case> random_cases(std::uint64_t first, std::uint64_t count) {
  std::vector<Lz4Case> cases(count);
  for (Lz4Case& test : cases) test = RandomLz4Case::make(first++);
  return cases;
}

std::vector<Lz4Case> edge_cases() {
  std::vector<Lz4Case> cases;
  for (auto& edge : lz4_edge_cases()) cases.push_back(std::move(edge.first));
  return cases;
}

// The first 64 KiB and the first 4 KiB of each real file.
std::vector<Lz4Case> corpus_cases() {
  std::vector<Lz4Case> cases;
  for (const auto& entry : std::filesystem::directory_iterator(data_folder() / "corpus")) {
    const Buffer file = read_file(entry.path());
    for (const std::size_t size : {kLz4BlockBytes, kPageBytes}) {
      cases.push_back(
          {entry.path(), liblz4_block(std::span(file).first(std::min(size, file.size())))});
    }
  }
  return cases;
}

void expect_twin_matches_hls(const std::vector<Lz4Case>& cases) {
  expect_twin_matches<kernels::Lz4Decompress>(kTwin, messages_of(cases), OnError::kSameCode);
}

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::strtoull(value, nullptr, 10) : otherwise;
}

TEST(Lz4DecompressTwin, matches_hls_on_the_edge_cases) { expect_twin_matches_hls(edge_cases()); }

TEST(Lz4DecompressTwin, takes_blocks_of_four_mebibytes_and_no_more) {
  sim::Twin twin(kTwin);
  for (const auto& [test, code] : lz4_largest_cases()) {
    const sim::TwinRun run =
        twin.run({lz4_decompress_params(test.limit), test.block}, {.patience_cycles = 1'000'000});
    EXPECT_EQ(run.results[0].status.code, code) << test.name;
    EXPECT_EQ(lz4_fault(test, run.results[0]), "") << test.name;
  }
}

TEST(Lz4DecompressTwin, matches_hls_on_real_files) {
  SKIP_WITHOUT_DATA();
  expect_twin_matches_hls(corpus_cases());
}

TEST(Lz4DecompressTwin, matches_hls_on_a_block_cut_at_every_byte) {
  const Buffer block = BlockBuilder()
                           .add(3, 2, 4)
                           .add(13, 9, 19)
                           .add(15, 1, 600)
                           .add(12, 30, 274)
                           .add(300, 200, 7)
                           .add(44, 17, 30)
                           .finish(31);
  std::vector<Lz4Case> cases;
  for (auto end = block.end(); end != block.begin(); --end)
    cases.push_back({"", {block.begin(), end}});
  expect_twin_matches_hls(cases);
}

// These are the fuzzer's cases and its judge, which allows one status only. `make fuzz-lz4` runs
// more.
TEST(Lz4DecompressTwin, survives_damaged_blocks_under_gaps_and_stalls) {
  constexpr std::uint64_t kBatch = 250;
  const std::uint64_t first = from_environment("FUZZ_SEED", 0);
  const std::uint64_t count = from_environment("FUZZ_CASES", 10'000);
  sim::Twin twin(kTwin);
  for (std::uint64_t done = 0; done < count; done += kBatch) {
    const auto cases = random_cases(first + done, std::min(kBatch, count - done));
    const auto paces = pacings(first + done);
    const sim::TwinRun run = twin.run(messages_of(cases), paces[done / kBatch % paces.size()]);
    for (std::size_t index = 0; index < cases.size(); ++index) {
      ASSERT_EQ(lz4_fault(cases[index], run.results[index]), "") << cases[index].name;
    }
  }
}

TEST(Lz4DecompressTwin, takes_one_clock_for_each_short_sequence) {
  const auto cycles_for = [](unsigned sequences) {
    BlockBuilder builder;
    builder.add(64, 64, 4);
    for (unsigned i = 0; i < sequences; ++i)
      builder.add(i % 13, 48 + i % 20, 4 + i % (13 - i % 13));
    const Buffer block = builder.finish(8);
    return sim::Twin(kTwin).run({lz4_decompress_params(), block}).cycles;
  };
  EXPECT_EQ(cycles_for(1500) - cycles_for(500), 1000);
}

TEST(Lz4DecompressTwin, is_charged_within_a_tenth_on_made_up_blocks) {
  expect_charge_within_a_tenth(kTwin, KernelId::kLz4Decompress, messages_of(edge_cases()));
  expect_charge_within_a_tenth(kTwin, KernelId::kLz4Decompress, messages_of(random_cases(0, 500)));
}

TEST(Lz4DecompressTwin, is_charged_within_a_tenth_on_real_files) {
  SKIP_WITHOUT_DATA();
  expect_charge_within_a_tenth(kTwin, KernelId::kLz4Decompress, messages_of(corpus_cases()));
}

}  // namespace
}  // namespace omniflash::test
