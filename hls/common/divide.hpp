// Division without a divider, which would be large and would hold up the clock.
#pragma once

#include "hls/common/count.hpp"

namespace omniflash {

// How many bits the quotient can have. The divisor is not zero.
constexpr unsigned quotient_bits(std::uint64_t dividend, std::uint64_t divisor) {
  return dividend < divisor
             ? 0
             : static_cast<unsigned>(__builtin_clzll(divisor) - __builtin_clzll(dividend)) + 1;
}

// Long division, a bit in each clock.
inline std::uint64_t divide_by_shifting(std::uint64_t dividend, std::uint64_t divisor) {
  const unsigned bits = quotient_bits(dividend, divisor);
  std::uint64_t quotient = 0;
  for (const auto turn : upto<64>(bits)) {
#pragma HLS PIPELINE II = 1
    const std::uint64_t part = divisor << (bits - 1 - turn);
    quotient = quotient << 1U | (dividend >= part ? 1U : 0U);
    if (dividend >= part) dividend -= part;
  }
  return quotient;
}

// For a divisor that changes, or is seldom used. A simulator gets the same answer and count sooner.
inline std::uint64_t divide(std::uint64_t dividend, std::uint64_t divisor) {
#ifdef __SYNTHESIS__
  return divide_by_shifting(dividend, divisor);
#else
  count_clocks(quotient_bits(dividend, divisor));
  return dividend / divisor;
#endif
}

inline std::uint64_t remainder_of(std::uint64_t dividend, std::uint64_t divisor) {
  return dividend - divide(dividend, divisor) * divisor;
}

struct Division {
  std::uint32_t quotient;
  std::uint32_t remainder;
};

// For a divisor that is fixed at the start. The reciprocal is rounded down and the dividend raised
// by one, which is exact for every 32-bit dividend.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(std::uint32_t value)
      : value_(value), reciprocal_(value == 0 ? 0 : divide(~std::uint64_t{0}, value)) {}

  Division split(std::uint32_t dividend) const {
    count_clocks(2);
    const std::uint64_t raised = std::uint64_t{dividend} + 1;
    const std::uint64_t low = raised * (reciprocal_ & 0xFFFFFFFFU) >> 32U;
    const auto quotient = static_cast<std::uint32_t>((raised * (reciprocal_ >> 32U) + low) >> 32U);
    return {quotient, dividend - quotient * value_};
  }

 private:
  std::uint32_t value_ = 1;
  std::uint64_t reciprocal_ = ~std::uint64_t{0};
};

}  // namespace omniflash
