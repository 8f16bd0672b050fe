// Turns requests as they were recorded into a trace that can be replayed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/replay/trace/trace.hpp"

namespace omniflash::sim {

constexpr std::uint64_t kMaxOffset = std::uint64_t{1} << 60U;
constexpr std::uint64_t kMaxTrimBytes = std::uint64_t{1} << 44U;
constexpr Nanos kMaxDuration = Nanos{10} * 365 * 86'400 * 1'000'000'000;

// Where a request came from.
struct Origin {
  std::uint32_t line;
  std::uint32_t device;  // numbered from 0 in order of appearance
};

// A request that the driver gave back.
struct Requeue {
  std::size_t after;  // this many requests had been read
  std::uint32_t device;
  std::uint64_t offset;
};

// Appends a request `repeats` times, split at kMaxRequestBytes. `rows` is how many have been read.
// Returns false, and appends nothing, if a few rows would so become very many requests.
bool append_request(std::vector<TraceRequest>& requests, Nanos time, std::uint64_t offset,
                    std::uint64_t bytes, TraceOp op, std::uint64_t repeats, std::uint64_t rows);
// What to say then.
constexpr std::string_view kTooManyRequests =
    "huge trims and repeats have made over a million requests and 16 for each row, which is the "
    "limit; check the sizes and their unit";

// Each step says in `trace` what it changed. `origins` has an entry for each request, in file
// order.

// Leaves out the issue that each requeue undid, and returns how many there were.
std::uint64_t drop_requeued(Trace& trace, std::vector<Origin>& origins,
                            const std::vector<Requeue>& requeues);
// Leaves out a few requests whose times lie far from all the others.
void skip_absurd_times(Trace& trace, std::vector<Origin>& origins);
// Gives each device its own range of addresses, on 1 MiB boundaries. `name` is for an error.
void lay_devices_side_by_side(Trace& trace, const std::vector<Origin>& origins,
                              const std::string& name);
// Sorts by time, keeping the order of ties, and moves the first request to time 0. Warns of
// disorder, unless it is `expected`.
void sort_by_time(Trace& trace, const std::vector<Origin>& origins, bool expected);
// Spreads the requests of each tick of the clock evenly over it. With no `tick`, does so if the
// clock counted whole seconds.
void spread_over_ticks(Trace& trace, Nanos tick);

}  // namespace omniflash::sim
