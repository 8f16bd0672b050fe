// Blocks at each of the decompressor's limits, with the status that each must give.
#pragma once

#include <utility>
#include <vector>

#include "tests/support/data.hpp"
#include "tests/support/lz4_blocks.hpp"

namespace omniflash::test {

inline std::vector<std::pair<Lz4Case, KernelCode>> lz4_edge_cases() {
  using enum KernelCode;
  const auto block = [] { return BlockBuilder(); };
  const auto bytes = [](std::size_t count, int value) { return Buffer(count, std::byte(value)); };
  const auto far_matches = [] {
    BlockBuilder builder;
    builder.add(65535, 65535, 9);
    for (std::size_t turn = 0; builder.content_bytes() < 280'000; ++turn) {
      builder.add(turn % 19, turn % 3 == 0 ? 1 + turn % 40 : 65535 - turn % 33, 4 + turn % 61);
    }
    return builder.finish(12);
  };
  std::vector<std::pair<Lz4Case, KernelCode>> cases{
      {{"no bytes at all", {}}, kCorruptInput},
      {{"an empty block", block().finish(0), 0}, kOk},
      {{"a limit above 4 MiB", block().finish(9), kLz4LargestBlockBytes + 1}, kBadParams},
      {{"a limit with only high bits", block().finish(9), 1U << 31U}, kBadParams},
      {{"one byte over the limit", block().add(8, 8, 40).finish(5), 52}, kOutputTooLarge},
      {{"exactly the limit", block().add(8, 8, 40).finish(5), 53}, kOk},
      {{"offset 0", block().add(8, 0, 8).finish(8)}, kCorruptInput},
      {{"an offset before the start", block().add(8, 9, 8).finish(8)}, kCorruptInput},
      {{"a match with nothing before it", block().add(0, 1, 8).finish(8)}, kCorruptInput},
      {{"the farthest match", block().add(65520, 65520, 11).finish(5)}, kOk},
      {{"four last literals", block().add(8, 8, 20).finish(4)}, kCorruptInput},
      {{"a last match 11 from the end", block().add(8, 8, 4).finish(7)}, kCorruptInput},
      {{"a last match 12 from the end", block().add(8, 8, 4).finish(8)}, kOk},
      {{"a last length byte of 0", block().add(8, 8, 274).finish(5)}, kOk},
      {{"a last length byte of 4", block().add(8, 8, 278).finish(5)}, kOk},
      {{"the longest match", block().add(1, 1, 65530).finish(5)}, kOk},
      {{"a match of 4 MB", block().add(1, 1, 4'000'000).finish(5)}, kOutputTooLarge},
      {{"a far offset past 128 KiB", block().add(1, 1, 131'080).add(0, 65535, 9).finish(5)},
       kOutputTooLarge},
      {{"a fault past the limit", block().add(1, 1, 70'000).add(0, 0, 9).finish(5)}, kCorruptInput},
      {{"65,537 literals", block().finish(65537)}, kOutputTooLarge},
      {{"far matches all round the history", far_matches(), kLz4LargestBlockBytes}, kOk},
      {{"nothing but 255", bytes(3000, 0xFF)}, kCorruptInput},
      {{"nothing but 0", bytes(3000, 0)}, kCorruptInput},
  };
  for (const std::size_t size : {0, 1, 12, 13, 47, 63, 64, 65, 4095, 4096, 4097, 65535, 65536}) {
    const auto limit = static_cast<std::uint32_t>(size);
    const std::string name = std::to_string(size) + " bytes, ";
    cases.push_back({{name + "random", liblz4_block(random_bytes(size, size)), limit}, kOk});
    cases.push_back({{name + "all alike", liblz4_block(bytes(size, 7)), limit}, kOk});
  }
  for (std::size_t offset = 1; offset <= 66; ++offset) {
    cases.push_back({{"a long match at offset " + std::to_string(offset),
                      block().add(offset, offset, 600).add(3, offset, 90).finish(5)},
                     kOk});
  }
  return cases;
}

// These take the twin a quarter of a million clocks each.
inline std::vector<std::pair<Lz4Case, KernelCode>> lz4_largest_cases() {
  using enum KernelCode;
  constexpr std::uint32_t kLimit = kLz4LargestBlockBytes;
  Buffer wrapping = BlockBuilder().finish(2 * kLz4LongestRun - 13);
  wrapping.resize(1 + (2 * kLz4LongestRun - 13 - 15) / 255 + 1 + 15);
  return {
      {{"the largest block", BlockBuilder().add(99, 99, kLimit - 104).finish(5), kLimit}, kOk},
      {{"a byte more", BlockBuilder().add(99, 99, kLimit - 103).finish(5), kLimit},
       kOutputTooLarge},
      {{"only literals", BlockBuilder().finish(kLimit), kLimit}, kOk},
      {{"the longest run", BlockBuilder().finish(kLz4LongestRun)}, kOutputTooLarge},
      {{"a longer run", BlockBuilder().finish(kLz4LongestRun + 1)}, kCorruptInput},
      {{"a run that wraps the counter", wrapping}, kCorruptInput},
  };
}

}  // namespace omniflash::test
