#include "host/replay/trace/arrays.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "driver/base/error.hpp"
#include "host/replay/trace/arrange.hpp"

namespace omniflash::sim {

Trace trace_from_arrays(TraceColumn time_ns, TraceColumn offset, TraceColumn bytes, TraceColumn op,
                        const std::string& name) {
  const std::size_t count = time_ns.size();
  if (count == 0 || offset.size() != count || bytes.size() != count || op.size() != count) {
    throw InputError(fmt::format(
        "{}: time_ns, offset, size and op have {}, {}, {} and {} values; they need the same "
        "number, and at least one",
        name, count, offset.size(), bytes.size(), op.size()));
  }
  Trace trace{.format = "arrays", .time_unit = "ns", .offset_unit = "bytes", .size_unit = "bytes"};
  trace.requests.reserve(count);
  const Nanos start = std::ranges::min(time_ns);
  for (std::size_t index = 0; index < count; ++index) {
    const auto require = [&](bool holds, std::string_view cause) {
      if (!holds) throw InputError(fmt::format("{}: request {}: {}", name, index, cause));
    };
    require(op[index] <= static_cast<std::uint64_t>(TraceOp::kTrim),
            "op must be 0 for a read, 1 for a write or 2 for a trim");
    const auto kind = static_cast<TraceOp>(op[index]);
    require(bytes[index] != 0 &&
                bytes[index] <= (kind == TraceOp::kTrim ? kMaxTrimBytes : kMaxRequestBytes),
            "size must be from 1 byte to 256 MiB, or to 16 TiB for a trim");
    require(offset[index] <= kMaxOffset, "offset is over the limit of 1 EiB");
    require(time_ns[index] - start <= kMaxDuration, "time_ns is over ten years after the first");
    require(append_request(trace.requests, time_ns[index] - start, offset[index], bytes[index],
                           kind, 1, index + 1),
            kTooManyRequests);
  }
  if (!std::ranges::is_sorted(time_ns)) {
    std::ranges::stable_sort(trace.requests, {}, &TraceRequest::time);
    trace.notes.emplace_back("The requests were sorted by time.");
  }
  trace.recorded_duration = trace.requests.back().time;
  return trace;
}

}  // namespace omniflash::sim
