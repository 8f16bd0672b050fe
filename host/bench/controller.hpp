// The measurements behind `omniflash bench controller`: uniform requests of one page under `omni`,
// on a full drive, in simulated time.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "sim/profile/profile.hpp"

namespace omniflash {

enum class ControllerLoad : std::uint8_t {
  kIdleReads,     // one at a time
  kReads,         // this and the rest keep every command slot busy
  kWrites,        // on a drive that has been written once, so that GC has yet to start
  kSteadyWrites,  // on a drive aged by uniform writes
};

struct ControllerBenchOptions {
  sim::Profile profile;
  std::string backend = "model";
  ControllerLoad load = ControllerLoad::kReads;
  std::uint32_t warm_up = 0;  // requests before those that count
  std::uint32_t requests = 0;
  // Called now and then with the share done. It may throw, to stop the run.
  std::function<void(double)> progress;
};

// Each covers the requests that count.
struct ControllerBenchResult {
  // A write that only adds to the buffer's backlog is left out.
  double requests_per_s = 0;
  double mean_latency_clocks = 0;  // from a request's doorbell to its completion
  std::uint32_t longest_step_clocks = 0;
  double ftl_clocks_per_request = 0;
  double memory_requests_per_request = 0;  // the controller's own, without the data
  double programs_per_request = 0;         // with parity and GC's copies
  double regenerated_share = 0;
};

// Throws InputError for options that cannot run, and Error if a command fails.
ControllerBenchResult bench_controller(const ControllerBenchOptions& options);

}  // namespace omniflash
