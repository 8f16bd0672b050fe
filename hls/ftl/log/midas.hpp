// What MiDAS learns from the host's writes: which pages are hot, how long pages live, and whether
// its victims are as full as its model said.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

constexpr std::uint32_t kWhole = 65536;

// The shortest interval of a bin, in the histogram's own unit.
constexpr std::uint64_t lower_edge(std::uint32_t bin) {
  return bin < 4 ? bin : std::uint64_t{4 + bin % 4} << (bin / 4 - 1);
}

constexpr unsigned bits_of(std::uint32_t value) {
  return value == 0 ? 0 : 32 - static_cast<unsigned>(__builtin_clz(value));
}

inline std::uint32_t bin_of(std::uint32_t interval) {
  if (interval < 4) return interval;
  const unsigned shift = bits_of(interval) - 3;
  return fewer(4 * shift + (interval >> shift), kBins - 1);
}

// With no model yet: the whole chain, and no sizes.
void start_midas(Log& ftl);
// The host overwrites a page whose entry was this. Returns the page's new heat. `absorbed` says
// that the old copy had not left the buffer.
std::uint32_t note_write(Log& ftl, LogicalPage page, std::uint32_t old_entry, bool absorbed);
// The same for a write that names a handle of its own, whose page has no heat.
std::uint32_t note_handled_write(Log& ftl, LogicalPage page);
void note_trim(Log& ftl, LogicalPage page);
// Falls back, from this victim's group on, if the group's victims have strayed from the model.
void check_forecast(Log& ftl, const Superblock& victim);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
