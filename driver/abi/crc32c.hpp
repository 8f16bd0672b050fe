// The CRC32C kernel (Castagnoli's polynomial, as in iSCSI and NVMe).
//
//   parameters  word[0]: the CRC of all that came before this message, or 0 to start
//   input       any number of bytes
//   output      the CRC: four bytes, little-endian
//   status      always kOk, with the CRC as its value
#pragma once

#include <cstdint>

#include "driver/abi/kernel.hpp"

namespace omniflash {

constexpr std::uint32_t kCrc32cBytes = 4;
// Reflected: bit 31 is the coefficient of x^0.
constexpr std::uint32_t kCrc32cPolynomial = 0x82F63B78;

constexpr KernelParams crc32c_params(std::uint32_t previous = 0) { return {{previous, 0, 0, 0}}; }

// Multiplies a reflected remainder by x, which is how a CRC takes in one zero bit.
constexpr std::uint32_t crc32c_times_x(std::uint32_t remainder) {
  return (remainder >> 1) ^ ((remainder & 1) != 0 ? kCrc32cPolynomial : 0);
}

}  // namespace omniflash
