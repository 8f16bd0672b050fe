// Measures the shell in Verilator cycles, on the SmartSSD's top.
#pragma once

#include <cstdint>

#include "sim/rtl/card_bus.hpp"

namespace omniflash::sim {

// From the doorbell of one CRC32C command until its completion is in the ring, with dispatch's
// steps. Its input starts `offset` bytes past a page boundary. Throws Error if the CRC is wrong.
std::uint64_t crc_command_cycles(std::uint32_t bytes, std::uint32_t offset, BusTiming timing);

// The clocks for each command when dispatch answers at once, and the host keeps `depth` commands in
// one pair. Its doorbell writes count too.
double turnaround_cycles(std::uint32_t depth, BusTiming timing);

// The fixed costs that the model charges: see sim/model/latencies.hpp.
struct ShellLatencies {
  std::uint64_t fetch_cycles;
  std::uint64_t completion_cycles;
  std::uint64_t job_cycles;          // a copy of one page on the FTL's lane, less its 64 beats
  std::uint64_t compute_job_cycles;  // the same on dispatch's lane
};

// On the Alveo's top, which has both lanes.
ShellLatencies shell_latencies(BusTiming timing);

}  // namespace omniflash::sim
