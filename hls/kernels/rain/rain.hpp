// Folds the pages of one stripe into their XOR, which leaves while the last page streams in.
// driver/abi/rain.hpp gives the layout.
#pragma once

#include <cstdint>

#include "driver/abi/rain.hpp"
#include "hls/common/kernel.hpp"

namespace omniflash {
namespace kernels {

struct Rain {
  void run(KernelPorts& ports);

 private:
  // The XOR of the pages so far. A stripe's first page overwrites it.
  std::uint8_t sum_[kPageBytes / kBeatBytes][kBeatBytes] = {};
};

}  // namespace kernels
}  // namespace omniflash
