#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "driver/abi/command.hpp"
#include "driver/emulator.hpp"

namespace omniflash {

// Where a new drive lies in card memory. driver/abi/xclbin.hpp explains the two buffers.
struct FlashPlan {
  std::uint64_t card_bytes = 0;  // all beyond the shared memory starts as zeros
  std::uint64_t nand_bytes = 0;
  Identity identity{};
  std::vector<RegisterWrite> emulator;
  CardAddress boot_at = 0;
  std::vector<std::byte> boot;
};

}  // namespace omniflash
