// One run of `bench priorities`: foreground reads beside a background load that never pauses, on a
// new drive that is full and aged, in simulated time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "driver/abi/units.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash {

struct Contention {
  sim::Profile profile;
  std::string policy = "omni";
  // Of a page each, at random places and with random gaps.
  double reads_per_s = 0;
  // Each sends one request after another, at random places.
  unsigned background_threads = 0;
  std::uint64_t background_bytes = 0;
  bool background_reads = false;
  std::optional<double> background_share;  // none for no priorities
  // The background has the drive to itself at first. Then the reads begin, and the measuring.
  Nanos head_start_ns = 0;
  Nanos duration_ns = 0;
  std::uint64_t seed = 0;
};

struct ContentionResult {
  std::vector<Nanos> read_ns;  // from each one's arrival
  // Of the requests that both began and ended within the duration.
  std::uint64_t background_bytes = 0;
  std::uint64_t erases = 0;
};

// Throws InputError for settings that cannot run.
ContentionResult run_contention(const Contention& setup);

}  // namespace omniflash
