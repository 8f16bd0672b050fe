// The HLS kernel is checked against liblz4 in tests/hls/lz4_compress, on the same kinds of message.
#include "hls/kernels/lz4_compress/lz4_compress.hpp"
#include "tests/hls/lz4_compress/samples.hpp"
#include "tests/support/twin.hpp"

namespace omniflash::test::lz4c {
namespace {

constexpr char kName[] = "lz4_compress";

std::vector<sim::Message> messages_of(const std::vector<Data>& inputs) {
  std::vector<sim::Message> messages;
  messages.reserve(inputs.size());
  for (const Data& input : inputs) messages.push_back({lz4_compress_params(), input});
  return messages;
}

void expect_same_blocks(const std::vector<Data>& inputs,
                        const std::vector<sim::Pacing>& paces = pacings()) {
  expect_twin_matches<kernels::Lz4Compress>(kName, messages_of(inputs), OnError::kSameOutput,
                                            paces);
}

// The first block of each file of the corpus, cut to `size`.
std::vector<Data> corpus_heads(std::size_t size) {
  std::vector<Data> heads;
  for (const auto& entry : std::filesystem::directory_iterator(data_folder() / "corpus")) {
    heads.push_back(read_file(entry));
    heads.back().resize(size);
  }
  return heads;
}

TEST(Lz4CompressTwin, matches_the_hls_kernel_at_every_edge_size) {
  expect_same_blocks(edge_sizes());
}

TEST(Lz4CompressTwin, matches_the_hls_kernel_at_every_edge_length) {
  expect_same_blocks(edge_lengths());
}

TEST(Lz4CompressTwin, matches_the_hls_kernel_on_seeded_messages) {
  std::vector<Data> inputs(400);
  for (std::uint64_t seed = 0; seed < inputs.size(); ++seed) {
    inputs[seed] = any_message(seed % 50 == 0 ? kLz4BlockBytes : 900, seed);
  }
  expect_same_blocks(inputs);
}

TEST(Lz4CompressTwin, matches_the_hls_kernel_on_real_files) {
  SKIP_WITHOUT_DATA();
  expect_same_blocks(corpus_heads(kLz4BlockBytes), {pacings().back()});
}

// A stale entry would outbid a true one, or hide it, in whichever epoch it came back to life.
TEST(Lz4CompressTwin, forgets_a_message_however_many_follow_it) {
  const Data message = few_symbols(1024, 5, 1);
  std::vector<Data> inputs{message};
  for (const std::size_t between : {0, 15, 30, 31, 32, 63}) {
    inputs.resize(inputs.size() + between);
    inputs.push_back(message);
  }
  expect_same_blocks(inputs, {sim::Pacing{.most_in_flight = 8}});
}

// The queue of sequences fills, and the next message reaches literals that are not yet read.
TEST(Lz4CompressTwin, loses_nothing_while_the_output_crawls) {
  const std::vector<Data> inputs{few_symbols(12'000, 4, 1),  random_bytes(9000, 2),
                                 random_bytes(9000, 3),      Data(3),
                                 patchwork(9000, 600, 9, 4), Data(9000)};
  expect_same_blocks(inputs, {{.seed = 1, .stall_percent = 99, .most_in_flight = 8}});
}

TEST(Lz4CompressTwin, refuses_a_message_over_64_kib_and_takes_the_next) {
  expect_same_blocks({patchwork(kLz4BlockBytes + 1, 8, 40, 1), periodic(100, 3),
                      random_bytes(3 * kLz4BlockBytes, 2), periodic(100, 5)},
                     {pacings().back()});
}

TEST(Lz4CompressTwin, takes_a_window_every_clock_whatever_the_matches) {
  constexpr std::size_t kSize = 16'384;
  sim::Twin twin(kName);
  for (const Data& input : {few_symbols(kSize, 3, 1), patchwork(kSize, 0, 8, 2),
                            patchwork(kSize, 40, 300, 3), Data(kSize)}) {
    // The first beat is taken at once, and each of the others after the eight windows before it.
    EXPECT_LE(twin.run({lz4_compress_params(), input}).refused_cycles, kSize / kBeatBytes * 7);
  }
}

TEST(Lz4CompressTwin, is_charged_what_it_takes) {
  std::vector<Data> inputs = edge_lengths();
  for (const std::size_t size : {0U, 1U, 13U, 47U, 64U, 65U, kPageBytes, kLz4BlockBytes}) {
    inputs.emplace_back(size);
    inputs.push_back(random_bytes(size, size));
    inputs.push_back(few_symbols(size, 4, size));
  }
  for (std::uint64_t seed = 0; seed < 60; ++seed) inputs.push_back(any_message(6000, seed));
  // The matcher waits while the noise is copied, and then has little to emit.
  inputs.push_back(joined(joined(random_bytes(44'000, 1), few_symbols(6000, 4, 2)), Data(15'000)));
  inputs.emplace_back(4 * kLz4BlockBytes);
  if (std::filesystem::is_directory(data_folder())) {
    for (Data& head : corpus_heads(kPageBytes)) inputs.push_back(std::move(head));
  }
  expect_charge_within_a_tenth(kName, KernelId::kLz4Compress, messages_of(inputs));
}

}  // namespace
}  // namespace omniflash::test::lz4c
