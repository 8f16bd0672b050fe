#include "host/replay/trace/arrange.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "driver/base/assert.hpp"
#include "driver/base/error.hpp"
#include "host/replay/trace/fields.hpp"

namespace omniflash::sim {
namespace {

constexpr Nanos kSecond = 1'000'000'000;

// The earliest and the latest time that are not absurd. At most one time in a hundred at each end
// can be, and only if a gap parts it from the rest: a gap of over an hour and a hundred times their
// span, or, in a line that is out of order too, of over a minute and their span.
std::pair<Nanos, Nanos> sane_times(std::span<const TraceRequest> requests) {
  if (requests.size() < 4) return {0, kNever};
  const std::size_t most = std::clamp<std::size_t>(requests.size() / 100, 1, 1000);
  std::vector<Nanos> sorted;
  if (!std::ranges::is_sorted(requests, {}, [](auto& request) { return request.time; })) {
    sorted.resize(requests.size());
    std::ranges::transform(requests, sorted.begin(), &TraceRequest::time);
    std::ranges::sort(sorted);
  }
  const auto time = [&](std::size_t rank) {
    return sorted.empty() ? requests[rank].time : sorted[rank];
  };
  std::size_t low = most;
  std::size_t high = requests.size() - 1 - most;
  const auto absurd = [&](Nanos gap, bool out_of_order) {
    const Nanos span = time(high) - time(low);
    return (gap > 3600 * kSecond && gap / 100 > span) ||
           (out_of_order && gap > 60 * kSecond && gap > span && requests.size() >= 20);
  };
  while (high + 1 < requests.size() &&
         !absurd(time(high + 1) - time(high), requests.back().time <= time(high))) {
    ++high;
  }
  while (low > 0 && !absurd(time(low) - time(low - 1), requests.front().time >= time(low))) {
    --low;
  }
  return {time(low), time(high)};
}

}  // namespace

bool append_request(std::vector<TraceRequest>& requests, Nanos time, std::uint64_t offset,
                    std::uint64_t bytes, TraceOp op, std::uint64_t repeats, std::uint64_t rows) {
  OMNIFLASH_ASSERT(bytes != 0 && bytes <= kMaxTrimBytes && offset <= kMaxOffset);
  const std::uint64_t most = 1'000'000 + 16 * rows;
  const std::uint64_t pieces = (bytes - 1) / kMaxRequestBytes + 1;
  if (repeats > most || requests.size() + pieces * repeats > most) return false;
  // Room that is never used costs no memory, and growing by four copies a third as much.
  if (requests.size() == requests.capacity() && requests.size() < std::size_t{1} << 26U) {
    requests.reserve(4 * requests.size());
  }
  for (; repeats != 0; --repeats) {
    for (std::uint64_t done = 0; done < bytes; done += kMaxRequestBytes) {
      const auto piece = std::min<std::uint64_t>(bytes - done, kMaxRequestBytes);
      requests.push_back({time, offset + done, static_cast<std::uint32_t>(piece), op});
    }
  }
  return true;
}

std::uint64_t drop_requeued(Trace& trace, std::vector<Origin>& origins,
                            const std::vector<Requeue>& requeues) {
  if (requeues.empty()) return 0;
  auto& requests = trace.requests;
  // Going back through the file, the first request at a requeue's place is the one that it undid.
  std::multiset<std::pair<std::uint32_t, std::uint64_t>> waiting;
  auto requeue = requeues.rbegin();
  std::uint64_t dropped = 0;
  for (std::size_t index = requests.size(); index-- != 0;) {
    for (; requeue != requeues.rend() && requeue->after > index; ++requeue) {
      waiting.emplace(requeue->device, requeue->offset);
    }
    const auto match = waiting.find({origins[index].device, requests[index].offset});
    if (match == waiting.end()) continue;
    waiting.erase(match);
    ++dropped;
    for (std::size_t piece = index;
         piece < requests.size() && origins[piece].line == origins[index].line; ++piece) {
      requests[piece].bytes = 0;
    }
  }
  std::size_t kept = 0;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    if (requests[index].bytes == 0) continue;
    requests[kept] = requests[index];
    origins[kept++] = origins[index];
  }
  requests.resize(kept);
  origins.resize(kept);
  return dropped;
}

void skip_absurd_times(Trace& trace, std::vector<Origin>& origins) {
  constexpr std::size_t kLinesNamed = 10;
  auto& requests = trace.requests;
  const auto [earliest, latest] = sane_times(requests);
  if (std::ranges::all_of(requests, [first = earliest, last = latest](auto& r) {
        return r.time >= first && r.time <= last;
      }))
    return;
  std::string lines;
  std::size_t kept = 0;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    if (requests[index].time >= earliest && requests[index].time <= latest) {
      requests[kept] = requests[index];
      origins[kept++] = origins[index];
    } else if (++trace.skipped <= kLinesNamed) {
      lines += fmt::format("{}line {}", lines.empty() ? "" : ", ", origins[index].line);
    }
  }
  requests.resize(kept);
  origins.resize(kept);
  if (trace.skipped > kLinesNamed)
    lines += fmt::format(" and {} more", trace.skipped - kLinesNamed);
  trace.warnings.push_back(lines + ": skipped for an absurd time, far from all the others");
}

void lay_devices_side_by_side(Trace& trace, const std::vector<Origin>& origins,
                              const std::string& name) {
  constexpr std::uint64_t kAlignment = 1U << 20U;
  struct Extent {
    std::uint64_t first = ~std::uint64_t{0};
    std::uint64_t end = 0;
    std::uint64_t base = 0;
  };
  std::uint32_t last_device = 0;
  for (const Origin& origin : origins) last_device = std::max(last_device, origin.device);
  if (last_device == 0) return;
  std::vector<Extent> extents(last_device + 1);
  for (std::size_t index = 0; index < origins.size(); ++index) {
    const TraceRequest& request = trace.requests[index];
    Extent& extent = extents[origins[index].device];
    extent.first = std::min(extent.first, request.offset / kAlignment * kAlignment);
    extent.end = std::max(extent.end, request.offset + request.bytes);
  }
  trace.devices = std::ranges::count_if(extents, [](const Extent& e) { return e.end != 0; });
  if (trace.devices == 1) return;
  std::uint64_t total = 0;
  for (Extent& extent : extents) {
    if (extent.end == 0) continue;
    extent.base = total;
    total += (extent.end - extent.first + kAlignment - 1) / kAlignment * kAlignment;
    if (total >> 62U != 0) {
      throw InputError(name + ": its devices together span over 4 EiB; check --columns");
    }
  }
  for (std::size_t index = 0; index < origins.size(); ++index) {
    const Extent& extent = extents[origins[index].device];
    trace.requests[index].offset += extent.base - extent.first;
  }
  trace.notes.push_back(fmt::format("{} devices are laid side by side, over {:.1f} GiB.",
                                    grouped(trace.devices), static_cast<double>(total) / 0x1p30));
}

void sort_by_time(Trace& trace, const std::vector<Origin>& origins, bool expected) {
  auto& requests = trace.requests;
  Nanos latest = 0;
  Nanos worst = 0;
  std::uint64_t late = 0;
  std::uint32_t worst_line = 0;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    latest = std::max(latest, requests[index].time);
    const Nanos behind = latest - requests[index].time;
    late += behind != 0 ? 1 : 0;
    if (behind > worst) {
      worst = behind;
      worst_line = origins[index].line;
    }
  }
  if (late != 0) std::ranges::stable_sort(requests, {}, &TraceRequest::time);
  if (late != 0 && (!expected || worst > kSecond)) {
    const bool slight = worst <= kSecond || worst < (latest - requests.front().time) / 10;
    trace.warnings.push_back(fmt::format(
        "sorted by time: {} of the requests came out of order, by up to {:.3g} s (line {}){}",
        grouped(late), static_cast<double>(worst) / 1e9, worst_line,
        slight ? "" : "; if that is not several logs joined, check --columns"));
  }
  const Nanos start = requests.front().time;
  for (TraceRequest& request : requests) request.time -= start;
  trace.recorded_duration = requests.back().time;
}

void spread_over_ticks(Trace& trace, Nanos tick) {
  auto& requests = trace.requests;
  // In a finer unit, a handful of round times is more likely written by hand and meant.
  if (tick == 0 && trace.time_unit != "s" && (requests.size() < 10 || requests.back().time == 0)) {
    return;
  }
  if (tick == 0) tick = kSecond;
  if (std::ranges::any_of(requests, [=](auto& r) { return r.time % tick != 0; })) return;
  bool moved = false;
  for (auto first = requests.begin(); first != requests.end();) {
    const Nanos start = first->time;
    const auto end = std::find_if(first, requests.end(), [=](auto& r) { return r.time != start; });
    const auto count = static_cast<Nanos>(end - first);
    moved = moved || count > 1;
    for (Nanos index = 0; index < count; ++index, ++first) first->time += index * tick / count;
  }
  if (!moved) return;
  trace.warnings.push_back(
      fmt::format("times are whole {0}s, so each {0}'s requests are spread evenly over it; bursts "
                  "within a {0} are lost",
                  tick == kSecond ? "second" : "millisecond"));
}

}  // namespace omniflash::sim
