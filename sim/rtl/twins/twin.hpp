// Runs messages through a kernel's RTL twin under Verilator, checks its handshakes and counts
// cycles.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/model/kernels/harness.hpp"
#include "sim/rtl/twins/circuit.hpp"

namespace omniflash::sim {

// The input may be of any size, and must outlive the run.
struct Message {
  KernelParams params{};
  Bytes input;
};

// How the twin's neighbours behave. The default is the benchmark's: they never pause.
struct Pacing {
  std::uint64_t seed = 0;
  unsigned gap_percent = 0;    // of clocks on which a source has nothing new to offer
  unsigned stall_percent = 0;  // of clocks on which a sink is not ready
  // A message is in flight from the offer of its parameters until its status is taken.
  unsigned most_in_flight = 2;
  // Offers data only once its parameters are taken, and takes a status only after its last beat.
  bool in_order = false;
  // Ends a message of whole beats with an empty one, as the contract allows.
  bool empty_last_beat = false;
  // The twin has hung if it neither takes nor gives anything for this long.
  std::uint64_t patience_cycles = 200'000;
};

struct TwinRun {
  std::vector<KernelResult> results;
  // From the clock that takes the first input beat to the one that gives the last output beat.
  std::uint64_t cycles = 0;
  // Clocks among those on which an input beat was offered and not taken.
  std::uint64_t refused_cycles = 0;
};

// The folders of rtl/kernels that are linked into this program.
std::vector<std::string> twin_names();

class Twin {
 public:
  // Builds and resets the twin. Throws InputError for a name that is not in twin_names().
  explicit Twin(const std::string& name);

  // State carries over from run to run, as it does between messages. Throws Error if the twin
  // hangs, fails an assertion, or breaks AXI-Stream or the contract in hls/common/kernel.hpp.
  TwinRun run(std::span<const Message> messages, const Pacing& pacing = {});

  TwinRun run(const Message& message, const Pacing& pacing = {}) {
    return run(std::span(&message, 1), pacing);
  }

 private:
  std::string name_;
  std::unique_ptr<Circuit> circuit_;
};

}  // namespace omniflash::sim
