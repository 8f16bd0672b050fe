#include "host/kernels/grep/finder.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "host/kernels/prefetch.hpp"

// SVE is left out because its vectors cannot be held in arrays.
#define HWY_DISABLED_TARGETS (HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/kernels/grep/finder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace omniflash::grep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::size_t find_slowly(const Finder& finder, std::string_view text, std::size_t at) {
  for (; at < text.size(); ++at) {
    if (finder.has_window_at(text, at)) return at;
  }
  return std::string_view::npos;
}

#if HWY_TARGET == HWY_SCALAR

std::size_t find_window(const Finder& finder, std::string_view text) {
  return find_slowly(finder, text, 0);
}

#else

using Tag = hn::CappedTag<std::uint8_t, 64>;
using Vector = hn::Vec<Tag>;

struct Tables {
  explicit Tables(const Finder& finder) {
    for (std::size_t cell = 0; cell < Finder::kWindowCells; ++cell) {
      low[cell] = hn::LoadDup128(Tag(), finder.low[cell]);
      high[cell] = hn::LoadDup128(Tag(), finder.high[cell]);
    }
  }

  HWY_INLINE hn::Mask<Tag> passing(const std::uint8_t* bytes) const {
    Vector buckets = hn::Set(Tag(), 0xFF);
#pragma GCC unroll 4
    for (std::size_t cell = 0; cell < Finder::kWindowCells; ++cell) {
      const Vector seen = hn::LoadU(Tag(), bytes + cell);
      const Vector by_low = hn::TableLookupBytes(low[cell], hn::And(seen, hn::Set(Tag(), 15)));
      const Vector by_high = hn::TableLookupBytes(high[cell], hn::ShiftRight<4>(seen));
      buckets = hn::And(buckets, hn::And(by_low, by_high));
    }
    return hn::Ne(buckets, hn::Zero(Tag()));
  }

  static std::ptrdiff_t first_ahead() { return 0; }

  Vector low[Finder::kWindowCells];
  Vector high[Finder::kWindowCells];
};

struct Probes {
  explicit Probes(const Finder& finder) {
    for (std::size_t index = 0; index < 3; ++index) {
      ahead[index] = finder.probes[index].ahead;
      mask[index] = hn::Set(Tag(), finder.probes[index].mask);
      value[index] = hn::Set(Tag(), finder.probes[index].value);
    }
  }

  HWY_INLINE hn::Mask<Tag> passing(const std::uint8_t* bytes) const {
    Vector differing = hn::Zero(Tag());
#pragma GCC unroll 3
    for (std::size_t index = 0; index < 3; ++index) {
      const Vector seen = hn::LoadU(Tag(), bytes + ahead[index]);
      differing = hn::Or(differing, hn::Xor(hn::And(seen, mask[index]), value[index]));
    }
    return hn::Eq(differing, hn::Zero(Tag()));
  }

  std::ptrdiff_t first_ahead() const { return ahead[0]; }

  Vector mask[3];
  Vector value[3];
  std::ptrdiff_t ahead[3];
};

// The test reads from `before` bytes before a place to `after` bytes from it.
template <typename Test>
std::size_t find_by(const Finder& finder, std::string_view text, std::size_t before,
                    std::size_t after) {
  const Test test(finder);
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const std::size_t width = hn::Lanes(Tag());
  const std::uintptr_t first_read = reinterpret_cast<std::uintptr_t>(bytes) + test.first_ahead();
  std::size_t at = before;
  // The first step is a short one, after which one of the test's loads stays within a cache line.
  for (std::size_t step = width - (first_read + at) % width; at + width + after <= text.size();
       at += std::exchange(step, width)) {
    prefetch_ahead(bytes + at);
    const hn::Mask<Tag> passed = test.passing(bytes + at);
    if (HWY_LIKELY(hn::AllFalse(Tag(), passed))) continue;
    std::uint64_t lanes = 0;
    hn::StoreMaskBits(Tag(), passed, reinterpret_cast<std::uint8_t*>(&lanes));
    for (; lanes != 0; lanes &= lanes - 1) {
      const std::size_t place = at + std::countr_zero(lanes);
      if (finder.has_window_at(text, place)) return place;
    }
  }
  return find_slowly(finder, text, at);
}

std::size_t find_window(const Finder& finder, std::string_view text) {
  if (finder.probes.empty()) return find_by<Tables>(finder, text, 0, Finder::kWindowCells);
  const auto& [cells, window] = finder.buckets[0][0];
  return find_by<Probes>(finder, text, window, cells.size() - window);
}

#endif

}  // namespace omniflash::grep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace omniflash::grep {

HWY_EXPORT(find_window);

namespace {

// The rarest cells that are one byte, or one letter in either case. One may be taken twice.
std::vector<Finder::Probe> probes_for(const Finder::Sought& sought) {
  std::vector<std::pair<double, Finder::Probe>> found;
  for (std::size_t index = 0; index < sought.cells.size(); ++index) {
    const ByteSet& bytes = sought.cells[index];
    unsigned first = 0;
    while (first < 255 && !bytes[first]) ++first;
    const bool pair = bytes.count() == 2 && bytes[first ^ 0x20U];
    if (bytes.count() != 1 && !pair) continue;
    const auto ahead = static_cast<std::ptrdiff_t>(index - sought.window);
    const std::uint8_t mask = pair ? 0xDF : 0xFF;
    found.push_back({chance_of({&bytes, 1}), {ahead, mask, static_cast<std::uint8_t>(first)}});
  }
  if (found.size() < std::min<std::size_t>(3, sought.cells.size())) return {};
  std::ranges::stable_sort(found, {}, [](const auto& each) { return each.first; });
  return {found[0].second, found[1 % found.size()].second, found[2 % found.size()].second};
}

}  // namespace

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
  if (strings.size() == 1) probes = probes_for(buckets[0][0]);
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
