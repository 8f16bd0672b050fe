// The units that the compressor's stages pass to each other. lz4c_pkg.sv has the same constants.
#pragma once

#include <cstdint>

#include "driver/abi/lz4.hpp"

namespace omniflash {
namespace kernels {
namespace lz4c {

// The message moves a window at a time. Each of a window's bytes is a lane, and at most one match
// starts for each window.
constexpr unsigned kWindowBytes = 8;
// A candidate is compared with history from one window behind its own up to this far ahead of it.
constexpr unsigned kReachWindows = 6;
constexpr unsigned kReachBytes = kReachWindows * kWindowBytes;

// The bytes at `position` may repeat those `offset` before them. Offset 0 means no candidate.
struct Candidate {
  unsigned position;
  unsigned offset;
};

// The bytes from `start` up to `end` do repeat those `offset` before them. Offset 0 means no match.
struct Match {
  unsigned start;
  unsigned end;
  unsigned offset;
};

// A message, followed by zeros as far as any stage looks ahead.
struct Message {
  std::uint8_t bytes[kLz4BlockBytes + kReachBytes + kWindowBytes];
  unsigned size;

  // Spelt out, since g++ makes one load of this and eight of a loop.
  std::uint64_t word_at(unsigned position) const {
    using Word = std::uint64_t;
    const std::uint8_t* at = bytes + position;
    return Word{at[0]} | Word{at[1]} << 8 | Word{at[2]} << 16 | Word{at[3]} << 24 |
           Word{at[4]} << 32 | Word{at[5]} << 40 | Word{at[6]} << 48 | Word{at[7]} << 56;
  }
};

}  // namespace lz4c
}  // namespace kernels
}  // namespace omniflash
