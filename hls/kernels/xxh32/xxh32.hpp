// The rounds of XXH32 over one message. driver/abi/xxh32.hpp gives the layout.
#pragma once

#include "driver/abi/xxh32.hpp"
#include "hls/common/kernel.hpp"

namespace omniflash {
namespace kernels {

struct Xxh32 {
  void run(KernelPorts& ports);
};

}  // namespace kernels
}  // namespace omniflash
