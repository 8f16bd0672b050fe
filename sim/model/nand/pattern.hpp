// The contents that experiments give a page: a function of its number and of how often it has been
// written. An aged drive holds version 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "driver/abi/units.hpp"

namespace omniflash::sim {

// A timing run carries only this much of each page through buffers, NAND and the RAIN kernel.
using StandIn = std::uint32_t;

constexpr std::uint64_t pattern_seed(std::uint32_t page, std::uint32_t version) {
  std::uint64_t mixed = (std::uint64_t{version} << 32U | page) + 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 30U) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ mixed >> 27U) * 0x94D049BB133111EB;
  return mixed ^ mixed >> 31U;
}

// The page's first bytes.
constexpr StandIn pattern_stand_in(std::uint32_t page, std::uint32_t version) {
  return static_cast<StandIn>(pattern_seed(page, version));
}

inline void fill_pattern(std::byte* data, std::uint32_t page, std::uint32_t version) {
  const std::uint64_t seed = pattern_seed(page, version);
  std::uint64_t word = seed;
  for (std::size_t offset = 0; offset < kPageBytes; offset += sizeof word) {
    std::memcpy(data + offset, &word, sizeof word);
    word += seed | 1U;
  }
}

}  // namespace omniflash::sim
