// A seeded workload like a busy server's: bursts, mixed sizes, hot data and sequential runs.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "host/replay/trace/trace.hpp"

namespace omniflash::sim {

struct Workload {
  std::uint64_t seed = 0;
  std::uint64_t requests = 150'000;
  double rate = 2000;  // requests a second, on average
  double read_share = 0.75;
  std::uint64_t span_bytes = std::uint64_t{100} << 30U;
  // Each size in bytes, with its weight.
  std::vector<std::pair<std::uint64_t, double>> sizes = {{4096, 35},  {8192, 20},  {16384, 15},
                                                         {32768, 12}, {65536, 13}, {131072, 5}};
};

// The same workload always gives the same trace. Throws InputError if a field is out of range.
Trace synthetic_trace(const Workload& workload);

}  // namespace omniflash::sim
