// Sizes and units that the host and the device share.
// All are plain values, which own nothing and cannot fail.
#pragma once

#include <cstdint>

namespace omniflash {

// A time or a duration in nanoseconds, on whichever clock the run uses.
using Nanos = std::uint64_t;
constexpr Nanos kNever = ~Nanos{0};

// A flat byte address in card memory.
using CardAddress = std::uint64_t;

// The flash page, which is also the logical block of every command.
constexpr std::uint32_t kPageBytes = 4096;
// The width of every data stream.
constexpr std::uint32_t kBeatBytes = 64;

constexpr std::uint64_t pages_for(std::uint64_t bytes) {
  return (bytes + kPageBytes - 1) / kPageBytes;
}

}  // namespace omniflash
