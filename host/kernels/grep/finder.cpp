#include "host/kernels/grep/finder.hpp"

#include <algorithm>
#include <bit>
#include <span>

// SVE is left out because its vectors cannot be held in arrays.
#define HWY_DISABLED_TARGETS (HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/kernels/grep/finder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace omniflash::grep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::size_t find_window(const Finder& finder, std::string_view text) {
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t kCells = Finder::kWindowCells;
  const hn::CappedTag<std::uint8_t, 64> tag;
  hn::Vec<decltype(tag)> low[kCells];
  hn::Vec<decltype(tag)> high[kCells];
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    low[cell] = hn::LoadDup128(tag, finder.low[cell]);
    high[cell] = hn::LoadDup128(tag, finder.high[cell]);
  }
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (; at + hn::Lanes(tag) + kCells <= text.size(); at += hn::Lanes(tag)) {
    auto buckets = hn::Set(tag, 0xFF);
    HWY_UNROLL(4)
    for (std::size_t cell = 0; cell < kCells; ++cell) {
      const auto seen = hn::LoadU(tag, bytes + at + cell);
      buckets = hn::And(buckets, hn::TableLookupBytes(low[cell], hn::And(seen, hn::Set(tag, 15))));
      buckets = hn::And(buckets, hn::TableLookupBytes(high[cell], hn::ShiftRight<4>(seen)));
    }
    const auto passed = hn::Ne(buckets, hn::Zero(tag));
    if (HWY_LIKELY(hn::AllFalse(tag, passed))) continue;
    std::uint64_t lanes = 0;
    hn::StoreMaskBits(tag, passed, reinterpret_cast<std::uint8_t*>(&lanes));
    for (; lanes != 0; lanes &= lanes - 1) {
      const std::size_t place = at + std::countr_zero(lanes);
      if (finder.has_window_at(text, place)) return place;
    }
  }
#endif
  for (; at < text.size(); ++at) {
    if (finder.has_window_at(text, at)) return at;
  }
  return std::string_view::npos;
}

}  // namespace omniflash::grep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace omniflash::grep {

HWY_EXPORT(find_window);

Finder::Finder(const std::vector<Cells>& strings) {
  // A short string lets its bucket pass more, so strings of like length share one.
  std::vector<Cells> sorted = strings;
  std::ranges::stable_sort(sorted, {}, &Cells::size);
  for (std::size_t index = 0; index < sorted.size(); ++index) {
    const Cells& cells = sorted[index];
    const std::size_t window = rarest_place(cells, kWindowCells);
    const std::size_t bucket = index * buckets.size() / sorted.size();
    buckets[bucket].push_back({cells, window});
    for (std::size_t cell = 0; cell < kWindowCells; ++cell) {
      for (unsigned byte = 0; byte < 256; ++byte) {
        if (window + cell < cells.size() && !cells[window + cell][byte]) continue;
        low[cell][byte % 16] |= 1U << bucket;
        high[cell][byte / 16] |= 1U << bucket;
      }
    }
  }
}

std::size_t Finder::find(std::string_view text) const {
  return HWY_DYNAMIC_DISPATCH(find_window)(*this, text);
}

bool Finder::has_window_at(std::string_view text, std::size_t place) const {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  unsigned passed = 0xFF;
  for (std::size_t cell = 0; cell < kWindowCells && place + cell < text.size(); ++cell) {
    passed &= low[cell][bytes[place + cell] % 16] & high[cell][bytes[place + cell] / 16];
  }
  const auto accepts = [](const ByteSet& set, std::uint8_t byte) { return set[byte]; };
  for (; passed != 0; passed &= passed - 1) {
    for (const auto& [cells, window] : buckets[std::countr_zero(passed)]) {
      if (place >= window && place - window + cells.size() <= text.size() &&
          std::equal(cells.begin(), cells.end(), bytes + place - window, accepts)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace omniflash::grep
#endif
