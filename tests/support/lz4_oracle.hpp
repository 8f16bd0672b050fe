// Judges what a decompressor made of a block: by a plain reading of the format, and by liblz4.
#pragma once

#include <lz4.h>

#include <algorithm>
#include <optional>
#include <string>

#include "sim/model/kernels/harness.hpp"
#include "tests/support/lz4_blocks.hpp"

namespace omniflash::test {

struct BlockShape {
  std::size_t content_bytes = 0;
  bool unreadable = false;
  // Offset 0, or a match too near the end: the format forbids both, but liblz4 may let them pass.
  bool irregular = false;
};

inline BlockShape shape_of(const Buffer& block) {
  BlockShape shape;
  std::size_t at = 0;
  const auto next = [&]() -> std::size_t {
    shape.unreadable |= at >= block.size();
    return shape.unreadable ? 0 : std::to_integer<std::size_t>(block[at++]);
  };
  const auto length = [&](std::size_t sum) {
    for (std::size_t more = sum == 15 ? 255 : 0; more == 255; sum += more) more = next();
    return sum;
  };
  for (std::size_t match = 0; !shape.unreadable; shape.content_bytes += match) {
    const std::size_t token = next();
    const std::size_t literals = length(token >> 4U);
    shape.unreadable |= literals > kLz4LongestRun;
    at += literals;
    shape.content_bytes += literals;
    if (at == block.size()) {
      shape.irregular |= match != 0 && (literals < 5 || match + literals < 12);
      break;
    }
    const std::size_t low = next();
    const std::size_t offset = low + 256 * next();
    shape.irregular |= offset == 0;
    shape.unreadable |= offset > shape.content_bytes;
    match = 4 + length(token & 15U);
  }
  return shape;
}

inline std::optional<Buffer> liblz4_content(const Buffer& block, std::size_t room) {
  Buffer content(room + 1);
  const int size = LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()),
                                       reinterpret_cast<char*>(content.data()), block.size(), room);
  if (size < 0) return std::nullopt;
  content.resize(size);
  return content;
}

// What is wrong with `result`, or nothing.
inline std::string lz4_fault(const Lz4Case& test, const sim::KernelResult& result) {
  using enum KernelCode;
  const BlockShape shape = shape_of(test.block);
  KernelCode expected = shape.content_bytes > test.limit ? kOutputTooLarge : kOk;
  if (shape.unreadable || shape.irregular) expected = kCorruptInput;
  if (test.limit > kLz4LargestBlockBytes) expected = kBadParams;

  if (result.status.code != expected) {
    return "status " + std::to_string(static_cast<int>(result.status.code)) + ", not " +
           std::to_string(static_cast<int>(expected));
  }
  if (result.status.value != (expected == kOk ? result.output.size() : 0)) return "wrong length";
  if (result.output.size() > test.limit) return "output past the limit";
  if (expected == kBadParams) return result.output.empty() ? "" : "output with a bad limit";

  // With no room at all, liblz4 takes only one of the 16 spellings of an empty block.
  const auto reference = liblz4_content(test.block, std::max<std::size_t>(test.limit, 1));
  if (expected == kOk) return reference == result.output ? "" : "liblz4 gives other bytes or none";
  if (reference && reference->size() <= test.limit && !shape.irregular) return "liblz4 takes it";
  return "";
}

}  // namespace omniflash::test
