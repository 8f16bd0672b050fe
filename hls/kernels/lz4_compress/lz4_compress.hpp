// Compresses a message of 0 to 65,536 bytes into one independent LZ4 block. The status value is the
// block's length. A longer message gives kBadParams.
#pragma once

#include <cstdint>

#include "hls/common/kernel.hpp"

namespace omniflash {
namespace kernels {

struct Lz4Compress {
  void run(KernelPorts& ports);

 private:
  std::uint8_t message_[65536];
  std::uint16_t table_[8192];
};

}  // namespace kernels
}  // namespace omniflash
