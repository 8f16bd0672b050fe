// CRC32C on the host, by ISA-L.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace omniflash {

// The CRC of `bytes`, continuing from the CRC of all that came before them.
std::uint32_t crc32c(std::span<const std::byte> bytes, std::uint32_t previous = 0);

// The CRC of two parts joined, from the CRC of each alone. Takes time logarithmic in the length.
std::uint32_t crc32c_combine(std::uint32_t first, std::uint32_t second, std::uint64_t second_bytes);

}  // namespace omniflash
