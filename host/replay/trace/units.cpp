#include "host/replay/trace/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace omniflash::sim {
namespace {

// What one traced machine plausibly averages. Fewer requests than kEnough show no rate.
constexpr double kMostPerSecond = 250e3;
constexpr double kMostBytesPerSecond = 4e9;
constexpr double kFewestPerSecond = 0.1;
constexpr double kTypicalPerSecond = 1e3;
constexpr std::size_t kEnough = 100;
// Requests this large as a rule mean a wrong address unit, and so say nothing of the time unit.
constexpr std::uint32_t kOddlyLargeBytes = 2U << 20U;
// A kernel takes longer than this to issue a request.
constexpr double kShortestGapNs = 300;

constexpr std::array kTimeUnits{kNanoseconds, kMicroseconds, kMilliseconds, kSeconds};

template <typename Range, typename Predicate>
double share_of(const Range& range, Predicate holds) {
  return static_cast<double>(std::ranges::count_if(range, holds)) /
         static_cast<double>(std::max<std::size_t>(range.size(), 1));
}

// The sample's pace, in the file's own time unit.
struct Pace {
  double mean_gap = 0;
  double short_gap = 0;  // a tenth of the gaps above 0 are shorter
  double mean_bytes = 0;
  double middle = 0;  // the median time

  double per_second(Unit unit) const { return 1e9 / (mean_gap * unit.scale); }
  bool too_fast(Unit unit) const {
    return per_second(unit) > kMostPerSecond ||
           (mean_bytes < kOddlyLargeBytes && per_second(unit) * mean_bytes > kMostBytesPerSecond) ||
           short_gap * unit.scale < kShortestGapNs;
  }
  bool plausible(Unit unit) const {
    return !too_fast(unit) && per_second(unit) >= kFewestPerSecond;
  }
};

Pace pace_of(const std::vector<Record>& records, Unit size_unit) {
  Pace pace;
  if (records.empty()) return pace;
  std::vector<long double> times;
  for (const Record& record : records) {
    times.push_back(record.time.whole + record.time.billionths / 1e9L);
    pace.mean_bytes += static_cast<double>(record.size) * size_unit.scale / records.size();
  }
  std::ranges::sort(times);
  pace.middle = static_cast<double>(times[times.size() / 2]);
  // The ends are left out, since an absurd time would be there.
  const std::size_t first = times.size() / 100;
  const std::size_t last = times.size() - 1 - first;
  std::vector<double> gaps;
  for (std::size_t index = first; index < last; ++index) {
    const auto gap = static_cast<double>(times[index + 1] - times[index]);
    if (gap > 0) gaps.push_back(gap);
  }
  if (gaps.empty()) return pace;
  std::ranges::sort(gaps);
  pace.short_gap = gaps[gaps.size() / 10];
  pace.mean_gap = static_cast<double>(times[last] - times[first]) / (last - first);
  return pace;
}

// The unit in which the times are dates between 2001 and 2065.
std::optional<Unit> unit_of_dates(const Pace& pace) {
  constexpr double kFileTimeEpochSeconds = -11'644'473'600;
  for (const Unit unit : {kNanoseconds, kFileTime, kMicroseconds, kMilliseconds, kSeconds}) {
    const double seconds =
        pace.middle * unit.scale / 1e9 + (unit == kFileTime ? kFileTimeEpochSeconds : 0);
    if (seconds > 1e9 && seconds < 3e9 && (pace.mean_gap == 0 || pace.plausible(unit))) return unit;
  }
  return std::nullopt;
}

Unit guess_time_unit(const Pace& pace, bool decimal, Trace& trace) {
  if (const auto unit = unit_of_dates(pace)) {
    trace.notes.push_back(fmt::format("In {} the times are recent dates.", unit->name));
    return *unit;
  }
  const auto oddness = [&](Unit unit) {
    return std::abs(std::log10(pace.per_second(unit) / kTypicalPerSecond)) +
           (pace.plausible(unit) ? 0 : 100);
  };
  Unit unit = decimal ? kSeconds : kMicroseconds;
  if (pace.mean_gap > 0) unit = *std::ranges::min_element(kTimeUnits, {}, oddness);
  trace.warnings.push_back(fmt::format(
      "nothing names the time unit, so it is guessed from the rate to be {}; set it with "
      "--time-unit",
      unit.name));
  return unit;
}

Unit infer_time_unit(const Detection& found, Unit size_unit, Trace& trace) {
  const auto& records = found.records;
  if (!records.empty() && records.front().time.calendar) return kSeconds;
  if (found.named.time_unit) return *found.named.time_unit;
  const auto own = found.layout.columns.time_unit;
  // A table with a header may share a format's columns by chance.
  if (own && !found.layout.format->units_vary && found.named.count == 0) return *own;
  const Pace pace = pace_of(records, size_unit);
  if (!own) {
    return guess_time_unit(pace, share_of(records, [](auto& r) { return r.time.decimal; }) > 0,
                           trace);
  }
  if (records.size() < kEnough || pace.mean_gap == 0 || pace.plausible(*own)) return *own;
  if (!pace.too_fast(*own)) {
    return found.layout.format->units_vary || pace.per_second(*own) > 1e-3
               ? *own
               : guess_time_unit(pace, false, trace);
  }
  for (const Unit unit : kTimeUnits) {
    if (unit.scale < own->scale || !pace.plausible(unit)) continue;
    trace.warnings.push_back(fmt::format(
        "times are taken to be in {0}: in this format's usual {1}, requests would come implausibly "
        "fast ({2} a second); --time-unit {0} confirms it, and --time-unit {1} overrides it",
        unit.name, own->name, grouped(std::llround(pace.per_second(*own)))));
    return unit;
  }
  return *own;
}

void infer_address_units(const Detection& found, Units& units) {
  const Columns& own = found.layout.columns;
  const auto& records = found.records;
  if (!found.layout.format->units_vary && found.named.count == 0) {
    units.offset = *own.offset_unit;
    units.size = *own.size_unit;
    return;
  }
  const double whole_sizes = share_of(records, [](auto& r) { return r.size % 512 == 0; });
  const double whole_offsets = share_of(records, [](auto& r) { return r.offset % 512 == 0; });
  const bool bytes = sizes_look_like_bytes(records) ||
                     (whole_sizes == 1 && (own.size_unit != kSectors || whole_offsets < 0.5));
  units.size = found.named.size_unit.value_or(bytes ? kBytes : kSectors);
  // Sizes in whole sectors at offsets that are not: the offsets count sectors.
  const bool sectors = units.size == kBytes ? whole_sizes > 0.9 && whole_offsets < 0.9
                                            : units.size == kSectors || whole_offsets < 0.9;
  units.offset = found.named.offset_unit.value_or(sectors ? kSectors : kBytes);
  if (found.named.offset_unit == kBytes && !found.named.size_unit) units.size = kBytes;
}

std::string describe_ops(const Detection& found) {
  if (found.layout.format->syntax == Syntax::kBlkparse) {
    return fmt::format("; the requests are its {} events",
                       static_cast<char>(found.layout.blkparse_event - 'a' + 'A'));
  }
  switch (found.layout.coding) {
    case OpCoding::kOneIsRead:
      return "; 1 is a read and 0 a write";
    case OpCoding::kOneIsWrite:
      return "; 0 is a read and 1 a write";
    case OpCoding::kDiskSimFlags:
      return "; an odd flag is a read";
    case OpCoding::kScsi:
      return "; operations are SCSI opcodes";
    default:
      return "";
  }
}

}  // namespace

bool sizes_look_like_bytes(const std::vector<Record>& records) {
  // 4096 sectors are 2 MiB, which is more than most kernels ever issue.
  const double large =
      share_of(records, [](auto& r) { return r.size >= 4096 && r.action != Action::kTrim; });
  return large > 0.5 ||
         (large > 0 && share_of(records, [](auto& r) { return r.size % 512 == 0; }) > 0.99);
}

Units choose_units(const Detection& found, const TraceOptions& options, Trace& trace) {
  const Format& format = *found.layout.format;
  Units units;
  infer_address_units(found, units);
  if (const auto given = address_unit_named(lowered(options.address_unit))) {
    // Where sizes have a unit of their own, the option is about the offsets.
    const bool apart = units.size == kBytes && units.offset == kSectors;
    if (!apart && !found.named.size_unit) units.size = *given;
    units.offset = *given;
  }
  const auto given = time_unit_named(lowered(options.time_unit));
  units.time = given ? *given : infer_time_unit(found, units.size, trace);

  trace.format = format.name;
  trace.time_unit = units.time.name;
  trace.offset_unit = units.offset.name;
  trace.size_unit = units.size.name;
  trace.notes.insert(
      trace.notes.begin(),
      fmt::format("Read as {}: times in {}, offsets in {}, sizes in {}{}.", format.title,
                  units.time.name, units.offset.name, units.size.name, describe_ops(found)));
  if (&format == &csv_format() && found.layout.coding == OpCoding::kOneIsRead &&
      !found.named.coding) {
    trace.warnings.emplace_back(
        "operation 1 is taken to be a read and 0 a write; call that column is_read or is_write, in "
        "the header or in --columns, to say which");
  }
  return units;
}

void doubt_units(const Units& units, Trace& trace) {
  const auto& requests = trace.requests;
  const auto moves = [](const TraceRequest& r) { return r.op != TraceOp::kTrim; };
  if (share_of(requests, [&](auto& r) { return moves(r) && r.bytes >= kOddlyLargeBytes; }) > 0.5 &&
      units.size != kBytes) {
    trace.warnings.emplace_back(
        "most requests are 2 MiB or more, which is implausible; try --address-unit bytes");
  }
  if (share_of(requests, [](auto& r) { return r.bytes < 512; }) > 0.5) {
    trace.warnings.emplace_back(
        "most requests are under 512 bytes, which is implausible; try --address-unit sectors");
  }
  if (requests.size() > 1 && requests.back().time == 0) {
    trace.warnings.emplace_back(
        trace.format == "fio2"
            ? "the log has no waits, so every request arrives at once; version 3 logs have times"
            : "every request has the same time, so all arrive at once; check --columns");
  }
  if (requests.size() < kEnough || requests.back().time == 0) return;
  const double seconds = static_cast<double>(requests.back().time) / 1e9;
  double bytes = 0;
  for (const TraceRequest& request : requests) bytes += moves(request) ? request.bytes : 0;
  const double rate = static_cast<double>(requests.size()) / seconds;
  const bool fast = rate > kMostPerSecond || bytes / seconds > kMostBytesPerSecond;
  if (!fast && rate >= kFewestPerSecond) return;
  const auto other = std::ranges::min_element(kTimeUnits, {}, [&](Unit unit) {
    return std::abs(std::log(rate * units.time.scale / unit.scale / kTypicalPerSecond));
  });
  trace.warnings.push_back(fmt::format(
      "{} requests and {:.3g} MB a second are implausibly {}; if times are not in {}, try "
      "--time-unit{}",
      fast ? grouped(std::llround(rate)) : fmt::format("{:.2g}", rate), bytes / seconds / 1e6,
      fast ? "many" : "few", units.time.name,
      *other == units.time ? " or --address-unit" : " " + std::string(other->name)));
}

}  // namespace omniflash::sim
