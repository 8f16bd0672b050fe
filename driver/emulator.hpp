// Sets up the NAND emulator of rtl/nand, which a host does once after loading the card.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "driver/abi/dies.hpp"

namespace omniflash {

struct EmulatedDies {
  DieShape shape;
  DieTiming timing;
  std::uint32_t registers;
};

// The geometry is as a profile gives it.
struct Emulator {
  std::uint32_t channels;
  std::uint32_t planes_per_channel;
  std::uint32_t blocks_per_plane;
  std::uint32_t pages_per_block;
  FlashTiming timing;
  // Each on a page boundary.
  CardAddress pages;
  CardAddress spares;
  std::optional<EmulatedDies> dies;
};

struct RegisterWrite {
  std::uint32_t offset;
  std::uint32_t value;
};

// The writes that program the emulator and turn it on. Throws InputError, naming the profile's
// field, for NAND that it cannot emulate.
std::vector<RegisterWrite> emulator_writes(const Emulator& emulator);

}  // namespace omniflash
