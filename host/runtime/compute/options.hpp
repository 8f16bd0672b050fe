// How compound operations are cut up. A plain value, of which Compute keeps a copy.
#pragma once

#include <cstdint>
#include <optional>

#include "driver/abi/lz4.hpp"
#include "host/runtime/compute/calibration.hpp"
#include "host/runtime/placement/decision.hpp"

namespace omniflash {

struct ComputeOptions {
  // What one side takes at a time, from 64 KiB to 1 MiB. LZ4, being slower, takes a quarter of it.
  std::uint64_t part_bytes = std::uint64_t{256} << 10U;
  // The most input that all operations together have in flight, which bounds their memory. It is
  // raised, if need be, until each core can have a part.
  std::uint64_t in_flight_bytes = std::uint64_t{16} << 20U;
  Calibration calibration;
  // A drive fills this in from its profile. With none, `auto` must try each side to know it.
  std::optional<AssumedRates> assumed;
  ModelTerms model_terms = ModelTerms::kQueue;

  std::uint64_t lz4_blocks_per_part() const { return (part_bytes / kLz4BlockBytes + 3) / 4; }
};

}  // namespace omniflash
