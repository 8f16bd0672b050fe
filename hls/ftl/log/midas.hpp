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

// Where a tenant's histogram of one kind begins.
constexpr std::uint32_t intervals_at(const Tenant& tenant, std::uint32_t kind) {
  return (tenant.number * 2 + kind) * kBins;
}

// With no model yet: the whole chain, and no sizes.
void start_midas(Log& ftl, Tenant& tenant);

struct Placing {
  std::uint32_t group;
  std::uint32_t heat;
};

// The host overwrites a page whose entry was this, with the handle of group `named`. `absorbed`
// says that the old copy had not left the buffer.
Placing place_write(Log& ftl, Tenant& tenant, LogicalPage page, std::uint32_t old_entry,
                    std::uint32_t named, bool absorbed);
void note_trim(Log& ftl, Tenant& tenant, LogicalPage page);
// Falls back, from this victim's group on, if the group's victims have strayed from the model.
void check_forecast(Log& ftl, Tenant& tenant, const Superblock& victim);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
