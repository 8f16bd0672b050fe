// The commands that run one part on the device. The first also loads what the card lacks.
#pragma once

#include <vector>

#include "driver/device.hpp"
#include "host/runtime/compute/calibration.hpp"
#include "host/runtime/compute/operation.hpp"

namespace omniflash::compute {

struct DeviceRun {
  std::vector<DeviceResult> results;  // of the last round
  unsigned commands = 0;
  Nanos queue_ns = 0;  // of the first command: the later ones wait for their own part
  Nanos load_ns = 0;
  Nanos execute_ns = 0;
};

// Runs every round of the part's calls, and counts what they move over the link. `segments` load
// the part and feed all of it to a kernel. Throws DeviceError if the device fails.
DeviceRun run_calls(Device& device, const Calibration& calibration,
                    std::span<const Segment> segments, Part& part);

}  // namespace omniflash::compute
