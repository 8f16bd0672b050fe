// A bit in capacitor-backed RAM for each stripe that has data on flash. One line of them speaks for
// 512 stripes, which spares a long trim, or a forecast, from opening each.
#pragma once

#include "hls/ftl/card_memory.hpp"

namespace omniflash {
namespace ftl {

constexpr std::uint32_t kStripesPerLiveLine = kLineBytes * 8;

// Whether `live` has the stripe's bit. If not, it asks for that line, unless one is on its way.
inline bool has_live_bit(Ftl& ftl, LiveLine& live, StripeId stripe, MemoryFor purpose) {
  const std::uint32_t number = raw(stripe) / kStripesPerLiveLine;
  if (live.number == number) return true;
  if (!live.awaited) ask(ftl, ftl.at.live_stripes + raw(stripe) / 8, purpose, number);
  live.awaited = true;
  return false;
}

inline void take_live_line(LiveLine& live, std::uint32_t number, const MemoryResponse& response) {
  live = {response.data, number, false};
}

inline bool is_live(const LiveLine& live, StripeId stripe) {
  return (live.bits.word[raw(stripe) / 32 % kLineWords] & bit(raw(stripe) % 32)) != 0;
}

// `ftl.live` must have the bit.
inline void set_live(Ftl& ftl, StripeId stripe, bool live) {
  if (live == is_live(ftl.live, stripe)) return;
  std::uint32_t& word = ftl.live.bits.word[raw(stripe) / 32 % kLineWords];
  word ^= bit(raw(stripe) % 32);
  ftl.memory.write_byte(ftl.at.live_stripes + raw(stripe) / 8,
                        static_cast<std::uint8_t>(word >> (raw(stripe) % 32 / 8 * 8)));
}

}  // namespace ftl
}  // namespace omniflash
