// The two LZ4 kernels. A message is one independent LZ4 block, not a frame. The compressor takes at
// most 64 KiB, and the decompressor gives at most 4 MiB. After kOk the status value is the length
// of the output.
//
// The decompressor takes exactly the blocks that the LZ4 block format allows an encoder to write,
// so liblz4 takes every block that it does. Anything else is kCorruptInput, wherever the fault
// lies; a well-formed block that holds more than the limit is kOutputTooLarge. After an error the
// status value is 0 and the output, which never passes the limit, means nothing.
//
// All are plain values, which own nothing and cannot fail.
#pragma once

#include <cstdint>

#include "driver/abi/kernel.hpp"

namespace omniflash {

constexpr std::uint32_t kLz4BlockBytes = 65536;
// The largest block of a standard frame.
constexpr std::uint32_t kLz4LargestBlockBytes = 4U << 20U;

// The block format: a match is at least 4 bytes long, a block with a match ends in at least 5
// literals, and its last match starts at least 12 bytes before the end.
constexpr std::uint32_t kLz4MinMatch = 4;
constexpr std::uint32_t kLz4LastLiterals = 5;
constexpr std::uint32_t kLz4LastMatchMargin = 12;

// A longer run of literals overflows the decompressor's counter, and counts as corrupt.
constexpr std::uint32_t kLz4LongestRun = 15 + kLz4LargestBlockBytes - 1;

// The most that `bytes` of input can grow to.
constexpr std::uint32_t lz4_compress_bound(std::uint32_t bytes) { return bytes + bytes / 255 + 16; }

constexpr KernelParams lz4_compress_params() { return {{0, 0, 0, 0}}; }

// A limit above kLz4LargestBlockBytes gives kBadParams.
constexpr KernelParams lz4_decompress_params(std::uint32_t max_output_bytes = kLz4BlockBytes) {
  return {{max_output_bytes, 0, 0, 0}};
}

}  // namespace omniflash
