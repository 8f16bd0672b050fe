// Settles a trace's units, says what they are, and doubts what looks implausible.
#pragma once

#include "host/replay/trace/detect.hpp"
#include "host/replay/trace/trace.hpp"

namespace omniflash::sim {

struct Units {
  Unit time = kNanoseconds;
  Unit offset = kBytes;
  Unit size = kBytes;
};

// An option comes first, then a column's name, then the format and the values together. Throws an
// InputError that names the option where they do not settle a unit. Records the format and the
// units in `trace`, with a note.
Units choose_units(const Detection& found, const TraceOptions& options, Trace& trace);

// Warns if the finished trace's rate or sizes are implausible, and names the option to change.
void doubt_units(const Units& units, Trace& trace);

}  // namespace omniflash::sim
