// The RAIN kernel, which makes a stripe's parity or regenerates one of its pages.
//
//   parameters  word[0]: bytes in a page, a multiple of 64 up to 4096; word[1]: pages, 1 to 32
//   input       the pages, back to back
//   output      their XOR
//   status      kBadParams, with no output; kCorruptInput if the input has another length than the
//               parameters give, with the whole beats of the last page that came. The value is 0.
#pragma once

#include <cstdint>

#include "driver/abi/kernel.hpp"
#include "driver/abi/units.hpp"

namespace omniflash {

constexpr std::uint32_t kRainMaxPages = 32;

constexpr KernelParams rain_params(std::uint32_t page_bytes, std::uint32_t pages) {
  return {{page_bytes, pages, 0, 0}};
}

constexpr bool rain_params_valid(const KernelParams& params) {
  return params.word[0] != 0 && params.word[0] <= kPageBytes && params.word[0] % kBeatBytes == 0 &&
         params.word[1] != 0 && params.word[1] <= kRainMaxPages;
}

}  // namespace omniflash
