#include "host/kernels/crc32c.hpp"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>

#include "driver/abi/crc32c.hpp"

namespace omniflash {
namespace {

// ISA-L takes its length as an int.
constexpr std::size_t kMostBytesInOneCall = std::size_t{1} << 30;

constexpr std::uint32_t kOne = 0x80000000;  // the polynomial 1, reflected

constexpr std::uint32_t multiply(std::uint32_t left, std::uint32_t right) {
  std::uint32_t product = 0;
  for (; left != 0; left <<= 1, right = crc32c_times_x(right)) {
    if ((left & kOne) != 0) product ^= right;
  }
  return product;
}

// Entry n moves a remainder past 2^n zero bytes.
constexpr auto kZeroRuns = [] {
  std::array<std::uint32_t, 64> runs{kOne >> 8};
  for (std::size_t n = 1; n < runs.size(); ++n) runs[n] = multiply(runs[n - 1], runs[n - 1]);
  return runs;
}();

}  // namespace

std::uint32_t crc32c(std::span<const std::byte> bytes, std::uint32_t previous) {
  std::uint32_t remainder = ~previous;
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), kMostBytesInOneCall);
    auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
    remainder = crc32_iscsi(data, static_cast<int>(count), remainder);
    bytes = bytes.subspan(count);
  }
  return ~remainder;
}

std::uint32_t crc32c_combine(std::uint32_t first, std::uint32_t second,
                             std::uint64_t second_bytes) {
  for (std::size_t n = 0; second_bytes != 0; ++n, second_bytes >>= 1) {
    if ((second_bytes & 1) != 0) first = multiply(first, kZeroRuns[n]);
  }
  return first ^ second;
}

}  // namespace omniflash
