// Settles a trace's units, says what was assumed, and doubts what looks implausible.
#pragma once

#include <vector>

#include "host/replay/trace/detect.hpp"
#include "host/replay/trace/trace.hpp"

namespace omniflash::sim {

struct Units {
  Unit time = kNanoseconds;
  Unit offset = kBytes;
  Unit size = kBytes;
};

// Whether the sizes would be odd as counts of sectors.
bool sizes_look_like_bytes(const std::vector<Record>& records);

// An option comes first, then a column's name, then the format, then the values. Records the format
// and the units in `trace`, with a note, and with a warning for each guess.
Units choose_units(const Detection& found, const TraceOptions& options, Trace& trace);

// Warns if the finished trace's rate or sizes are implausible, and names the option to change.
void doubt_units(const Units& units, Trace& trace);

}  // namespace omniflash::sim
