#include "host/kernels/grep/newlines.hpp"

#include <cstddef>

#define HWY_DISABLED_TARGETS (HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/kernels/grep/newlines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace omniflash::grep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::uint64_t count_in_vectors(std::string_view text) {
  const hn::ScalableTag<std::uint8_t> tag;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const std::size_t lanes = hn::Lanes(tag);
  const auto newlines_at = [&](std::size_t at) HWY_ATTR {
    return hn::Eq(hn::LoadU(tag, bytes + at), hn::Set(tag, '\n'));
  };
  std::uint64_t count = 0;
  std::size_t at = 0;
  if (text.size() >= lanes) {
    at = -reinterpret_cast<std::uintptr_t>(bytes) % lanes;  // no later load crosses a cache line
    count = hn::CountTrue(tag, hn::And(newlines_at(0), hn::FirstN(tag, at)));
  }
#pragma GCC unroll 4
  for (; at + lanes <= text.size(); at += lanes) count += hn::CountTrue(tag, newlines_at(at));
  for (; at < text.size(); ++at) count += bytes[at] == '\n' ? 1 : 0;
  return count;
}

}  // namespace omniflash::grep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace omniflash::grep {

HWY_EXPORT(count_in_vectors);

std::uint64_t count_newlines(std::string_view text) {
  return text.empty() ? 0 : HWY_DYNAMIC_DISPATCH(count_in_vectors)(text);
}

}  // namespace omniflash::grep
#endif
