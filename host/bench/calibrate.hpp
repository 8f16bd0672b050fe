// Measures this machine's host work, in thread CPU time, so that other load matters little.
#pragma once

#include <cstddef>
#include <span>

#include "host/runtime/compute/calibration.hpp"

namespace omniflash {

// LZ4's speed depends on the data, so it is timed on `sample`, which must not be empty. Each figure
// is the best of `rounds`.
Calibration calibrate(std::span<const std::byte> sample, unsigned rounds);

// The nanoseconds that `count` placement decisions take under `auto`, with their booking.
Nanos time_decisions(unsigned count);

}  // namespace omniflash
