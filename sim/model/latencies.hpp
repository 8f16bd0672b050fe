// What the RTL's units take besides their beats, their kernels and card memory's latency, in
// clocks. `omniflash bench shell` measures the RTL, and tests/rtl/system holds the model to it.
#pragma once

#include <cstdint>

namespace omniflash::sim {

// From a doorbell until dispatch has the command, with one read between.
constexpr std::uint64_t kFetchCycles = 12;
// From dispatch's answer until the completion is published, with one write between.
constexpr std::uint64_t kCompletionCycles = 7;
// Between two fetches, and between two completions.
constexpr std::uint64_t kQueueTurnCycles = 4;

struct LaneCycles {
  std::uint64_t alone;    // for a job on an idle lane, with a read and a write between
  std::uint64_t between;  // the part of that for which the next job's kernel must wait
};
constexpr LaneCycles kFtlLaneCycles{27, 6};
constexpr LaneCycles kComputeLaneCycles{41, 12};

// The NAND emulator: from an operation to its first beat, from a page's last beat into its register
// to the report, and from the last beat out of it.
constexpr std::uint64_t kMoveIssueCycles = 15;
constexpr std::uint64_t kFilledCycles = 9;
constexpr std::uint64_t kDrainedCycles = 30;
// How far the filling of its registers can run ahead of their draining.
constexpr std::uint32_t kMovesInFlight = 16;

}  // namespace omniflash::sim
