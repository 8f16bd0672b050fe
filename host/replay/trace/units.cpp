#include "host/replay/trace/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "driver/base/error.hpp"
#include "host/replay/trace/time_unit.hpp"

namespace omniflash::sim {
namespace {

constexpr double kMostBytesPerSecond = 4e9;
constexpr double kTypicalPerSecond = 1e3;
// Requests this large as a rule mean a wrong address unit.
constexpr std::uint32_t kOddlyLargeBytes = 2U << 20U;
constexpr std::array kTimeUnits{kNanoseconds, kMicroseconds, kMilliseconds, kSeconds};

double share_divisible(const Trial& trial, std::uint64_t Record::* field, std::uint64_t by) {
  return trial.share([=](const Record& record) { return record.*field % by == 0; });
}

// `own` is the format's unit, if it has one.
std::optional<Unit> evident_size_unit(const Trial& trial, std::optional<Unit> own,
                                      std::optional<Unit> offset_unit) {
  if (trial.sizes_look_like_bytes()) return kBytes;
  const bool under_a_sector = trial.most([](auto& r) { return r.size < kSectors.scale; });
  if (own) return own == kBytes && under_a_sector ? std::nullopt : own;
  if (offset_unit == kBytes) return under_a_sector ? std::nullopt : offset_unit;
  if (offset_unit) return under_a_sector ? offset_unit : std::nullopt;
  // Whole 4 KiB pages, in sectors. Sizes such as 1, 2 and 3 could count anything.
  if (under_a_sector && share_divisible(trial, &Record::size, 8) > 0.5) return kSectors;
  return std::nullopt;
}

std::optional<Unit> evident_offset_unit(const Trial& trial, const Columns& own, Unit size_unit) {
  const bool whole_sectors = share_divisible(trial, &Record::offset, kSectors.scale) >= 0.9;
  if (size_unit == own.size_unit && own.offset_unit == kSectors) return kSectors;
  if (size_unit == kSectors) {
    const bool could_be_bytes = whole_sectors && trial.records.size() >= kEnoughRequests;
    return could_be_bytes ? std::nullopt : std::optional(kSectors);
  }
  if (whole_sectors) return kBytes;
  if (size_unit != kBytes) return std::nullopt;
  if (share_divisible(trial, &Record::size, kSectors.scale) <= 0.9) return kBytes;
  // Whole pages at scattered places: the offsets could count pages, sectors or bytes.
  const std::uint64_t place = trial.records.front().offset % 8;
  const bool pages = share_divisible(trial, &Record::size, 4096) == 1 &&
                     !trial.most([=](const Record& r) { return r.offset % 8 == place; });
  return pages ? std::nullopt : std::optional(kSectors);
}

void settle_address_units(const Detection& found, const TraceOptions& options, Units& units) {
  const Layout& layout = found.layout;
  const Trust trust = layout.format->trust;
  const Columns own = layout.format == &kCsv ? Columns{} : layout.columns;
  const auto given = address_unit_named(options.address_unit);
  auto size = layout.named.size_unit;
  auto offset = layout.named.offset_unit;
  if (trust == Trust::kExact || (trust == Trust::kUsual && layout.format_given) ||
      found.trial.records.empty()) {
    size = size.value_or(own.size_unit.value_or(kBytes));
    offset = offset.value_or(own.offset_unit.value_or(kBytes));
  }
  // The values may overrule a format only if its units are known to vary.
  const auto allowed = [=](std::optional<Unit> unit, std::optional<Unit> usual) {
    return trust == Trust::kVaried || unit == usual ? unit : std::nullopt;
  };
  if (!size) size = allowed(evident_size_unit(found.trial, own.size_unit, offset), own.size_unit);
  if (!offset && size)
    offset = allowed(evident_offset_unit(found.trial, own, *size), own.offset_unit);
  if (given) {
    // Where sizes have a unit of their own, the option is about the offsets.
    const bool apart = size == kBytes && offset != kBytes;
    if (!apart && !layout.named.size_unit) size = given;
    offset = given;
  }
  if (!size || !offset) {
    throw InputError(fmt::format(
        "{}: the file does not settle the unit of its {}; give --address-unit, or name each unit "
        "in the header or in --columns, as in offset_bytes and size_sectors",
        options.name, size ? "offsets" : "sizes"));
  }
  units.size = *size;
  units.offset = *offset;
}

}  // namespace

Units choose_units(const Detection& found, const TraceOptions& options, Trace& trace) {
  const Layout& layout = found.layout;
  Units units;
  settle_address_units(found, options, units);
  units.time = settle_time_unit(found, units.size, options.name, trace.warnings);

  trace.format = layout.format->name;
  trace.time_unit = units.time.name;
  trace.offset_unit = units.offset.name;
  trace.size_unit = units.size.name;
  std::string note =
      fmt::format("Read as {}: times in {}, offsets in {}, sizes in {}", layout.format->title,
                  units.time.name, units.offset.name, units.size.name);
  if (layout.coding != &kWords) note += fmt::format("; operations are {}", layout.coding->meaning);
  if (!found.trial.records.empty() && found.trial.records.front().stage) {
    note += fmt::format("; the requests are its {} events", stage_name(*layout.stage));
  }
  trace.notes.push_back(note + ".");
  return units;
}

void doubt_units(const Units& units, Trace& trace) {
  const auto& requests = trace.requests;
  std::size_t large = 0;
  std::size_t small = 0;
  std::uint64_t moved = 0;
  for (const TraceRequest& request : requests) {
    const std::uint32_t bytes = request.op == TraceOp::kTrim ? 0 : request.bytes;
    large += bytes >= kOddlyLargeBytes ? 1 : 0;
    small += request.bytes < kSectors.scale ? 1 : 0;
    moved += bytes;
  }
  if (large * 2 > requests.size() && units.size != kBytes) {
    trace.warnings.emplace_back(
        "most requests are 2 MiB or more, which is implausible; try --address-unit bytes");
  }
  if (small * 2 > requests.size()) {
    trace.warnings.emplace_back(
        "most requests are under 512 bytes, which is implausible; try --address-unit sectors");
  }
  if (requests.size() > 1 && requests.back().time == 0) {
    trace.warnings.emplace_back(
        trace.format.starts_with("fio2")
            ? "the log has no waits, so every request arrives at once; version 3 logs have times"
            : "every request has the same time, so all arrive at once; check --columns");
  }
  if (requests.size() < kEnoughRequests * 10 || requests.back().time == 0) return;
  const double seconds = static_cast<double>(requests.back().time) / 1e9;
  const auto bytes = static_cast<double>(moved);
  const double rate = static_cast<double>(requests.size()) / seconds;
  const bool fast = rate > kFastRate || bytes / seconds > kMostBytesPerSecond;
  if (!fast && rate >= kSlowRate) return;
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
