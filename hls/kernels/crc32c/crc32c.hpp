// The CRC32C of one message. driver/abi/crc32c.hpp gives the layout.
#pragma once

#include "driver/abi/crc32c.hpp"
#include "hls/common/kernel.hpp"

namespace omniflash {
namespace kernels {

struct Crc32c {
  void run(KernelPorts& ports);
};

}  // namespace kernels
}  // namespace omniflash
