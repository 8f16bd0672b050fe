#include "host/replay/trace/time_unit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "driver/base/error.hpp"

namespace omniflash::sim {
namespace {

// Units lie a factor of 1,000 apart. From kBusyRate on, the next larger unit gives a rate that real
// traces have, and from kAmbiguousRate on it gives a common one.
constexpr double kBusyRate = 1e3;
constexpr double kAmbiguousRate = 20e3;
// No traced machine averages this, nor kFastRate together with so many bytes a second.
constexpr double kImpossibleRate = 10e6;
constexpr double kImpossibleBytes = 8e9;
// Nor is it as idle as this.
constexpr double kIdleRate = 1e-3;

// The sample's pace, in the file's own unit.
struct Pace {
  double mean_gap = 0;
  double mean_bytes = 0;
  double middle = 0;         // the median time
  bool round = true;         // every gap is a whole hundred
  bool nine_places = false;  // as in 12.345678901
  bool enough = false;

  double rate(Unit unit) const { return mean_gap == 0 ? 0 : 1e9 / (mean_gap * unit.scale); }
  bool impossible(Unit unit) const {
    return rate(unit) > kImpossibleRate ||
           (rate(unit) > kFastRate && rate(unit) * mean_bytes > kImpossibleBytes);
  }
  // Whether the times are then dates from 2001 to 2039.
  bool dated(Unit unit) const {
    constexpr double kFileTimeEpochSeconds = -11'644'473'600;
    const double seconds =
        middle * unit.scale / 1e9 + (unit == kFileTime ? kFileTimeEpochSeconds : 0);
    return seconds > 1e9 && seconds < 2.2e9;
  }
};

Pace pace_of(const Trial& trial, Unit size_unit) {
  Pace pace;
  std::vector<long double> times;
  for (const Record& record : trial.records) {
    times.push_back(record.time.whole + record.time.billionths / 1e9L);
    pace.round = pace.round && std::fmod(times.back() - times.front(), 100) == 0;
    if (record.action == Action::kTrim) continue;
    pace.mean_bytes += static_cast<double>(record.size) * size_unit.scale / trial.records.size();
  }
  std::ranges::sort(times);
  pace.middle = static_cast<double>(times[times.size() / 2]);
  pace.enough = times.size() >= kEnoughRequests;
  pace.nine_places = trial.most([](auto& r) { return r.time.places == 9; }) &&
                     trial.share([](auto& r) { return r.time.places > 9; }) == 0;
  // The ends are left out, since an absurd time would be there.
  const std::size_t first = times.size() / 100 + (pace.enough ? 1 : 0);
  const std::size_t last = times.size() - 1 - first;
  if (last > first)
    pace.mean_gap = static_cast<double>(times[last] - times[first]) / (last - first);
  return pace;
}

Unit next_larger(Unit unit) {
  if (unit.scale < kMicroseconds.scale) return kMicroseconds;
  return unit == kMicroseconds ? kMilliseconds : kSeconds;
}

std::string shown(double rate) {
  return rate < 100 ? fmt::format("{:.2g}", rate) : grouped(std::llround(std::min(rate, 1e18)));
}

// As in "51,000 requests a second in ns, or 51 in us".
std::string rates(const Pace& pace, std::initializer_list<Unit> units) {
  std::string text;
  for (const Unit unit : units) {
    text += fmt::format("{}{}{} in {}", text.empty() ? "" : ", or ", shown(pace.rate(unit)),
                        text.empty() ? " requests a second" : "", unit.name);
  }
  return text;
}

// The unit that the times themselves show: they are dates in it, or they are written to the
// nanosecond in it.
std::optional<Unit> evident_unit(const Pace& pace) {
  for (const Unit unit : {kNanoseconds, kFileTime, kMicroseconds, kMilliseconds, kSeconds}) {
    const bool shown = pace.dated(unit) || (unit == kSeconds && pace.nine_places);
    const bool idle = pace.mean_gap != 0 && pace.rate(unit) < kSlowRate;
    if (shown && (!idle || unit == kFileTime) && !pace.impossible(unit)) return unit;
  }
  return std::nullopt;
}

}  // namespace

Unit settle_time_unit(const Detection& found, Unit size_unit, const std::string& name,
                      std::vector<std::string>& warnings) {
  const Layout& layout = found.layout;
  const auto& records = found.trial.records;
  const Trust trust = layout.format->trust;
  const auto own = layout.columns.time_unit;
  if (!records.empty() && records.front().time.kind != Stamp::Kind::kNumber) return kSeconds;
  if (layout.named.time_unit) return *layout.named.time_unit;
  if (trust == Trust::kExact || (trust == Trust::kUsual && layout.format_given)) return *own;
  if (records.empty()) return own.value_or(kSeconds);

  const Pace pace = pace_of(found.trial, size_unit);
  const auto refuse = [&](const std::string& rates) {
    return InputError(fmt::format(
        "{}: the file does not settle the unit of its times{}{}; give "
        "--time-unit",
        name, pace.mean_gap == 0 ? "" : ", which mean ", pace.mean_gap == 0 ? "" : rates));
  };
  const auto evident = evident_unit(pace);
  if (!own) {
    if (!evident) throw refuse(rates(pace, {kNanoseconds, kMicroseconds, kMilliseconds, kSeconds}));
    // The ns since a machine began look like a date in us, for some days of its third week.
    if (pace.enough && evident->scale > kFileTime.scale && *evident != kSeconds &&
        pace.rate(*evident) * 1000 < kAmbiguousRate) {
      warnings.push_back(
          fmt::format("times are read as dates in {0}, which gives {1}; "
                      "--time-unit {0} confirms it",
                      evident->name, rates(pace, {*evident})));
    }
    return *evident;
  }
  if (pace.dated(*own) && !pace.impossible(*own) && pace.rate(*own) >= kIdleRate) return *own;
  if (evident && (*evident == kSeconds || pace.impossible(*own) || pace.mean_gap == 0) &&
      (pace.mean_gap != 0 || found.trial.decimal_times())) {
    return *evident;
  }
  const double rate = pace.rate(*own);
  const Unit larger = next_larger(*own);
  if (pace.enough && rate != 0 && rate < kIdleRate && trust == Trust::kUsual) {
    throw refuse(rates(pace, {*own}));
  }
  // One unit is left, if the format's own is impossible and the next but one makes an idle trace.
  if (pace.enough && trust == Trust::kVaried && pace.impossible(*own) &&
      pace.rate(larger) <= kBusyRate) {
    warnings.push_back(fmt::format(
        "times are taken to be in {0}: in this format's usual {1}, requests would come impossibly "
        "fast ({2} a second); --time-unit {0} confirms it, and --time-unit {1} overrides it",
        larger.name, own->name, shown(rate)));
    return larger;
  }
  // Round nanoseconds are what a coarser clock gives, so they speak for the format's own unit.
  const bool likely = (trust == Trust::kUsual || (*own == kNanoseconds && pace.round)) &&
                      evident.value_or(*own) == *own;
  if (pace.enough && rate > (likely ? kFastRate : kAmbiguousRate)) {
    throw refuse(*own == kSeconds ? rates(pace, {*own}) : rates(pace, {*own, larger}));
  }
  if (*own != kSeconds && rate > (likely ? kAmbiguousRate : kBusyRate)) {
    warnings.push_back(
        fmt::format("times are read in this format's usual {}, and mean {}; say "
                    "which with --time-unit",
                    own->name, rates(pace, {*own, larger})));
  }
  return *own;
}

}  // namespace omniflash::sim
