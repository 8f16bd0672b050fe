// Turns requests as they were recorded into a trace that can be replayed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/replay/trace/trace.hpp"

namespace omniflash::sim {

// Where a request came from.
struct Origin {
  std::uint32_t line;
  std::uint32_t device;  // numbered from 0 in order of appearance
};

// Each step says in `trace` what it changed. `origins` has an entry for each request, in file
// order.

// Leaves out a few requests whose times lie far from all the others.
void skip_absurd_times(Trace& trace, std::vector<Origin>& origins);
// Gives each device its own range of addresses, on 1 MiB boundaries. `name` is for an error.
void lay_devices_side_by_side(Trace& trace, const std::vector<Origin>& origins,
                              const std::string& name);
// Sorts by time, keeping the order of ties, and moves the first request to time 0.
void sort_by_time(Trace& trace, const std::vector<Origin>& origins);
// If the clock counted whole seconds, spreads each second's requests evenly over it.
void spread_whole_seconds(Trace& trace);

}  // namespace omniflash::sim
