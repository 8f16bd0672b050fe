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
  std::uint64_t count = 0;
  std::size_t at = 0;
  for (; at + hn::Lanes(tag) <= text.size(); at += hn::Lanes(tag)) {
    count += hn::CountTrue(tag, hn::Eq(hn::LoadU(tag, bytes + at), hn::Set(tag, '\n')));
  }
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
