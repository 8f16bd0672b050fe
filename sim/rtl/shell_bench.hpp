// Measures the shell in Verilator cycles, on the SmartSSD's top.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace omniflash::sim {

// Changes to the profile, each FIELD=VALUE.
using Overrides = std::vector<std::string>;

// From the doorbell of one CRC32C command until its completion is in the ring, with dispatch's
// steps. Its input starts `offset` bytes past a page boundary. Throws Error if the CRC is wrong.
std::uint64_t crc_command_cycles(std::uint32_t bytes, std::uint32_t offset,
                                 const Overrides& overrides);

// The clocks for each command when dispatch answers at once, and the host keeps `depth` commands in
// one pair. Its doorbell writes count too.
double turnaround_cycles(std::uint32_t depth, const Overrides& overrides);

struct Lz4Run {
  std::uint64_t cycles;  // from the first doorbell to the last completion
  std::vector<std::string> outputs;
};

// A command for each message of up to 64 KiB, with 16 in flight. `on_model` gives what the model
// charges for the same. Throws Error if one fails.
Lz4Run lz4_commands(bool compresses, bool verifies, const std::vector<std::string>& messages,
                    const Overrides& overrides, bool on_model);

// With card memory's latency. The model's share of each is in sim/model/latencies.hpp.
struct ShellLatencies {
  std::uint64_t fetch_cycles;
  std::uint64_t completion_cycles;
  std::uint64_t job_cycles;          // a copy of one page on the FTL's lane, less its 64 beats
  std::uint64_t compute_job_cycles;  // the same on dispatch's lane
};

// On the Alveo's top, which has both lanes.
ShellLatencies shell_latencies(const Overrides& overrides);

}  // namespace omniflash::sim
