// A trace from columns that a program has made.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "host/replay/trace/trace.hpp"

namespace omniflash::sim {

using TraceColumn = std::span<const std::uint64_t>;

// The columns have one length, and `op` counts as TraceOp does. The requests are sorted by time and
// moved to start at 0. One past a trace's limits throws an InputError with `name` and its index.
Trace trace_from_arrays(TraceColumn time_ns, TraceColumn offset, TraceColumn bytes, TraceColumn op,
                        const std::string& name);

}  // namespace omniflash::sim
