// Finds bytes in text eight at a time. Fields are short and uneven, so a loop over single bytes
// mispredicts at the end of each, and a call of memchr costs as much.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace omniflash::sim {

static_assert(std::endian::native == std::endian::little);

// The first byte from `at` that is below `limit` once xored with `flip`, or `end`.
inline const char* find_below(const char* at, const char* end, unsigned char limit, char flip = 0) {
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  for (std::uint64_t word = 0; end - at >= 8; at += 8) {
    std::memcpy(&word, at, sizeof word);
    word ^= kOnes * static_cast<unsigned char>(flip);
    // The lowest byte that borrows is the first one below the limit.
    const std::uint64_t borrows = (word - kOnes * limit) & ~word & kOnes * 0x80;
    if (borrows != 0) return at + std::countr_zero(borrows) / 8;
  }
  while (at != end && static_cast<unsigned char>(*at ^ flip) >= limit) ++at;
  return at;
}

inline const char* find_byte(const char* at, const char* end, char wanted) {
  return find_below(at, end, 1, wanted);
}

}  // namespace omniflash::sim
