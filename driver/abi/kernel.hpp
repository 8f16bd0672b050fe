// What every kernel takes and gives, besides its data. Each kernel's own header in this folder
// says how it uses the parameter words and the status value.
// All are plain values, which own nothing and cannot fail.
#pragma once

#include <cstdint>

namespace omniflash {

enum class KernelId : std::uint8_t {
  kCopy = 0,  // the data mover alone; its status value is the CRC32C of what it moved
  kRain = 1,
  kCrc32c = 2,
  kLz4Compress = 3,
  kLz4Decompress = 4,
  kKnnInt = 5,
  kKnnFloat = 6,
  kGrep = 7,
  kKnnScreen = 8,
  kXxh32 = 9,
  kFirstUser = 16,  // this and all above it are reserved for users' kernels
  kLastUser = 31,
};

// One for each message. In RTL, word[0] is bits 31:0 of a 128-bit port.
struct KernelParams {
  std::uint32_t word[4];
};

enum class KernelCode : std::uint32_t {
  kOk = 0,
  kBadParams = 1,
  kCorruptInput = 2,
  kOutputTooLarge = 3,
  kNoSuchKernel = 4,  // from the data path, for an id that this build lacks
  kBusError = 5,      // from the data path
  kMismatch = 6,      // from dispatch: see kVerifyOutput
};

// One for each message, no earlier than its last output beat. In RTL, code is bits 31:0.
struct KernelStatus {
  KernelCode code;
  std::uint32_t value;
};

}  // namespace omniflash
