// How a card's controller is started, on a simulator or a real card. A plain value.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "driver/abi/units.hpp"

namespace omniflash {

// How a simulated card takes its image.
enum class ImageUse : std::uint8_t {
  kWrite,   // alone. A file that may not be written is opened to be read
  kRead,    // beside other readers. The drive refuses writes
  kRepair,  // alone, and even if records are lost: for `check --repair`
};

struct CardOptions {
  std::string policy = "omni";
  std::uint64_t shared_bytes = std::uint64_t{256} << 20U;  // card memory that the host may use
  // For timing runs: from here up, only the first bytes of each page are carried. Needs no image.
  std::optional<CardAddress> stand_ins_from;
  // Has media faults, writes checkpoints and scrubs, as the drive in an image always does.
  bool lasting = false;
};

}  // namespace omniflash
