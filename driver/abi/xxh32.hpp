// The XXH32 kernel, which does the rounds of the checksum in LZ4 frames. Whoever calls it starts
// and finishes the checksum, so that one can run over many messages, and partly on the host.
//
//   parameters  the four accumulators
//   input       any number of bytes
//   output      the accumulators after every whole stripe, and then the bytes that are left over
//   status      always kOk, with the length of the output
#pragma once

#include <cstdint>

#include "driver/abi/kernel.hpp"

namespace omniflash {

// A little-endian word for each accumulator.
constexpr std::uint32_t kXxh32StripeBytes = 16;
constexpr std::uint32_t kXxh32MostOutputBytes = 2 * kXxh32StripeBytes - 1;

constexpr std::uint32_t xxh32_round(std::uint32_t accumulator, std::uint32_t word) {
  const std::uint32_t sum = accumulator + word * 0x85EBCA77U;
  return (sum << 13U | sum >> 19U) * 0x9E3779B1U;
}

}  // namespace omniflash
