// The numbers of the LZ4 frame format, shared by the writer and the reader.
#pragma once

#include <cstdint>

#include "host/kernels/lz4.hpp"

namespace omniflash::lz4::format {

constexpr std::uint32_t kFrameMagic = 0x184D2204;
constexpr std::uint32_t kLegacyMagic = 0x184C2102;
constexpr std::uint32_t kSkippableMagic = 0x184D2A50;  // with any low nibble

// The descriptor's first byte.
constexpr unsigned kVersionMask = 0xC0;
constexpr unsigned kVersionOne = 0x40;
constexpr unsigned kIndependentBlocks = 0x20;
constexpr unsigned kBlockChecksums = 0x10;
constexpr unsigned kContentSize = 0x08;
constexpr unsigned kContentChecksum = 0x04;
constexpr unsigned kReservedFlag = 0x02;
constexpr unsigned kDictionaryId = 0x01;

// Its second byte: codes 4 to 7 stand for blocks of 64 KiB, 256 KiB, 1 MiB and 4 MiB.
constexpr unsigned kSizeCodeMask = 0x70;
constexpr unsigned kSizeCodeShift = 4;
constexpr unsigned kSmallestSizeCode = 4;

constexpr std::uint32_t kStoredBlock = 0x80000000;  // in a block's size word
constexpr std::uint32_t kLegacyBlockBytes = 8U << 20U;

inline std::uint8_t descriptor_checksum(Bytes descriptor) {
  return static_cast<std::uint8_t>(checksum(descriptor) >> 8U);
}

}  // namespace omniflash::lz4::format
