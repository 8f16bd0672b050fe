// A block trace, ready to replay.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "driver/abi/units.hpp"

namespace omniflash::sim {

enum class TraceOp : std::uint8_t { kRead, kWrite, kTrim };

// No request is longer. A longer trim is split, and a longer read or write is refused.
constexpr std::uint32_t kMaxRequestBytes = 256U << 20U;

struct TraceRequest {
  Nanos time;
  std::uint64_t offset;  // in bytes, not always aligned, and perhaps past any drive's end
  std::uint32_t bytes;   // never 0
  TraceOp op;

  bool operator==(const TraceRequest&) const = default;
};

struct Trace {
  // Never empty, sorted by time, and starting at time 0. Several devices lie side by side.
  std::vector<TraceRequest> requests;
  std::string format;
  std::string time_unit;
  std::string offset_unit;
  std::string size_unit;
  // From the first recorded time to the last. Spreading whole-second times over their second puts
  // the last request up to a second later than this.
  Nanos recorded_duration = 0;
  std::uint64_t devices = 1;
  std::uint64_t skipped = 0;          // requests left out for an absurd time
  std::vector<std::string> notes;     // what was assumed
  std::vector<std::string> warnings;  // what was changed, or looks wrong
  // How many lines gave no request, for each reason.
  std::vector<std::pair<std::string, std::uint64_t>> left_out;
};

}  // namespace omniflash::sim
