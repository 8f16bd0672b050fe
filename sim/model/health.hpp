// What a drive's capacitor-backed RAM says of its whole life.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/model/card.hpp"

namespace omniflash::sim {

struct Health {
  ftl::ReadOnly read_only = ftl::ReadOnly::kNo;
  std::vector<std::uint32_t> dead_planes;
  std::uint32_t bad_blocks = 0;  // also those that GC has yet to empty
  std::uint32_t factory_bad_blocks = 0;
  // How many more blocks the worst plane can lose before the drive turns read-only.
  std::uint32_t spare_blocks = 0;
  // Over the good blocks.
  std::uint32_t least_erases = 0;
  std::uint32_t most_erases = 0;
  double mean_erases = 0;
  std::uint32_t rated_erases = 0;  // the profile's
  ftl::Lifetime lifetime{};
};

Health read_health(const Card& card);

// Empty if the records in capacitor-backed RAM are ones that the FTL could have left there at some
// moment, or else what is wrong with the first that is not.
std::string find_ram_damage(const Card& card);
// The same for the records that lie, in whole or part, in a range of card memory.
std::string find_ram_damage(const Card& card, CardAddress address, std::uint64_t bytes);

}  // namespace omniflash::sim
