// Proposes one candidate for each window, from a hash table of the message's earlier positions.
//
// An entry holds a position and a sketch of the 16 bytes there, two bits for each. Comparing
// sketches estimates a match's length without reading history, so only the best of a window's
// candidates needs to be verified.
#pragma once

#include <cstdint>

#include "hls/kernels/lz4_compress/window.hpp"

namespace omniflash {
namespace kernels {
namespace lz4c {

class Finder {
 public:
  void clear() {
    for (Entry& entry : table_) {
#pragma HLS UNROLL factor = 16
      entry = Entry{};
    }
  }

  // Looks up and records the window that starts at `window`. Windows must come in order.
  Candidate find(const Message& message, unsigned window) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable = table_ type = cyclic factor = 16
    const std::uint64_t sketches = sketch(message.word_at(window)) |
                                   sketch(message.word_at(window + kWindowBytes)) << 16 |
                                   sketch(message.word_at(window + 2 * kWindowBytes)) << 32;
    unsigned busy_banks = 0;
    unsigned best = 0;
#pragma GCC unroll 8
    for (unsigned turn = 1; turn <= kWindowBytes; ++turn) {
#pragma HLS UNROLL
      // A bank serves one lane of a window: the last that asks for it.
      const unsigned lane = kWindowBytes - turn;
      const unsigned index = hash(message.word_at(window + lane));
      const unsigned bank = 1U << index % kBanks;
      if ((busy_banks & bank) != 0) continue;
      busy_banks |= bank;

      const Entry old = table_[index];
      const Entry entry{static_cast<std::uint32_t>(sketches >> 2 * lane),
                        static_cast<std::uint16_t>(window + lane), true};
      table_[index] = entry;
      const unsigned length = common_bytes(old.sketch, entry.sketch) * old.used;
      // The longest wins, and of equals the later lane, which reaches further.
      const unsigned bid = length << kLengthShift | lane << kLaneShift | old.position;
      best = bid > best ? bid : best;
    }
    const unsigned position = window + (best >> kLaneShift) % kWindowBytes;
    const unsigned source = best % kLz4BlockBytes;
    return {position, best >> kLengthShift >= kHashedBytes ? position - source : 0};
  }

 private:
  static constexpr unsigned kEntries = 8192;
  static constexpr unsigned kBanks = 16;
  static constexpr unsigned kHashedBytes = 5;
  static constexpr unsigned kLaneShift = 16;
  static constexpr unsigned kLengthShift = 19;

  struct Entry {
    std::uint32_t sketch;
    std::uint16_t position;
    bool used;
  };

  // Each bit is the XOR of at most six of the 40 bits, which is one LUT.
  static unsigned hash(std::uint64_t word) {
    const std::uint64_t key = word & ((std::uint64_t{1} << 8 * kHashedBytes) - 1);
    return (key ^ key >> 7 ^ key >> 13 ^ key >> 18 ^ key >> 24 ^ key >> 29) % kEntries;
  }

  // Folds each byte to the XOR of its four pairs of bits, and packs the eight pairs.
  static std::uint64_t sketch(std::uint64_t word) {
    word ^= word >> 4;
    word = (word ^ word >> 2) & 0x0303030303030303;
    word = (word | word >> 6) & 0x000F000F000F000F;
    word = (word | word >> 12) & 0x000000FF000000FF;
    return (word | word >> 24) & 0xFFFF;
  }

  static unsigned common_bytes(std::uint32_t left, std::uint32_t right) {
    return __builtin_ctzll((left ^ right) | std::uint64_t{1} << 32) / 2;
  }

  Entry table_[kEntries];
};

}  // namespace lz4c
}  // namespace kernels
}  // namespace omniflash
