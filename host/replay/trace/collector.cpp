#include "host/replay/trace/collector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "driver/base/error.hpp"
#include "host/replay/trace/lines.hpp"

namespace omniflash::sim {
namespace {

// Until they are sorted, times are kept this far above a typical one, so that none is negative.
constexpr std::int64_t kTimeBias = std::int64_t{1} << 62U;

}  // namespace

Collector::Collector(const Detection& found, const TraceOptions& options,
                     std::uint64_t unseen_comments)
    : name_(options.name),
      format_(*found.layout.format),
      separator_(found.layout.separator),
      units_(choose_units(found, options, trace_)),
      reader_(format_.open(found.layout)) {
  count(Row::kText) = found.first_row + unseen_comments;
  if (!found.warning.empty()) trace_.warnings.push_back(found.warning);
  std::vector<std::int64_t> times;
  times.reserve(found.trial.records.size());
  for (const Record& record : found.trial.records) times.push_back(record.time.whole);
  std::ranges::sort(times);
  if (!times.empty()) typical_time_ = times[times.size() / 2];
}

void Collector::take(std::uint32_t line, std::string_view text) {
  if (is_comment(text)) {
    ++(looks_like_data(Fields(text, separator_)) ? commented_rows_ : count(Row::kText));
    return;
  }
  const Row row = reader_->read(text);
  ++count(row);
  if (row == Row::kRequest) add(line, reader_->record());
  if (row == Row::kNewRun) run_ended_ = !trace_.requests.empty();
  if (row != Row::kMalformed) return;
  // A cause may bring its own cure, after a semicolon that is not in a quoted field.
  const std::string_view cause = reader_->cause();
  const std::size_t cure = std::min(cause.find("; ", cause.rfind('"') + 1), cause.size());
  refuse_line(name_, line,
              fmt::format("{}, in {} (read as {}){}", cause.substr(0, cure),
                          quoted_text(trimmed(text)), format_.name,
                          cure < cause.size()
                              ? cause.substr(cure)
                              : "; correct or remove the line, or set --format or --columns"));
}

void Collector::add(std::uint32_t line, const Record& record) {
  const bool trim = record.action == Action::kTrim;
  std::uint64_t bytes = 0;
  std::uint64_t offset = 0;
  if (__builtin_mul_overflow(record.size, units_.size.scale, &bytes) ||
      bytes > (trim ? kMaxTrimBytes : kMaxRequestBytes)) {
    refuse_line(name_, line,
                fmt::format("a request of {} {} is over the limit of {}; check {}", record.size,
                            units_.size.name, trim ? "16 TiB for a trim" : "256 MiB",
                            units_.size == kBytes ? "--columns" : "--address-unit"));
  }
  if (__builtin_mul_overflow(record.offset, units_.offset.scale, &offset) || offset > kMaxOffset) {
    refuse_line(name_, line,
                fmt::format("an offset of {} {} is over the limit of 1 EiB; check --address-unit "
                            "and --columns",
                            record.offset, units_.offset.name));
  }
  if (devices_.empty() || record.device != device_name_) {
    device_name_ = record.device;
    device_ = devices_.try_emplace(device_name_, devices_.size()).first->second;
  }
  if (record.stage == Stage::kRequeue) {
    requeues_.push_back({trace_.requests.size(), device_, offset});
    return;
  }
  if (std::exchange(run_ended_, false)) {
    run_shift_ = std::min(latest_ - std::min(latest_, biased_nanos({})), kMaxDuration);
    ++runs_;
  }
  const Nanos time = biased_nanos(record.time) + run_shift_;
  latest_ = std::max(latest_, time);
  if (!append_request(trace_.requests, time, offset, bytes, static_cast<TraceOp>(record.action),
                      record.repeats, count(Row::kRequest))) {
    refuse_line(name_, line, kTooManyRequests);
  }
  origins_.reserve(trace_.requests.capacity());
  while (origins_.size() < trace_.requests.size()) origins_.push_back({line, device_});
}

Nanos Collector::biased_nanos(const Stamp& time) const {
  const auto scale = static_cast<std::int64_t>(units_.time.scale);
  const __int128 nanos = (static_cast<__int128>(time.whole) - typical_time_) * scale +
                         (time.billionths * scale + kBillion / 2) / kBillion;
  return static_cast<Nanos>(std::clamp<__int128>(nanos, -kTimeBias, kTimeBias) + kTimeBias);
}

Trace Collector::finish() {
  const std::uint64_t requeued = drop_requeued(trace_, origins_, requeues_);
  if (trace_.requests.empty()) {
    throw InputError(
        fmt::format("{}: no reads, writes or trims when read as {}", name_, format_.title));
  }
  skip_absurd_times(trace_, origins_);
  report(requeued);
  check_duration();
  lay_devices_side_by_side(trace_, origins_, name_);
  sort_by_time(trace_, origins_, format_.logs_completions);
  // A version 2 iolog has no clock: its requests wait for each other.
  if (!format_.name.starts_with("fio2")) spread_over_ticks(trace_, format_.tick_ns);
  doubt_units(units_, trace_);
  return std::move(trace_);
}

void Collector::check_duration() const {
  const auto [first, last] = std::ranges::minmax_element(trace_.requests, {}, &TraceRequest::time);
  if (last->time - first->time <= kMaxDuration) return;
  refuse_line(name_, origins_[last - trace_.requests.begin()].line,
              fmt::format("over ten years after line {}, if times are in {}; correct them, or set "
                          "--time-unit",
                          origins_[first - trace_.requests.begin()].line, units_.time.name));
}

void Collector::report(std::uint64_t requeued) {
  const auto left_out = [this](std::string_view key, std::uint64_t lines, std::string_view why) {
    if (lines == 0) return;
    trace_.left_out.emplace_back(key, lines);
    if (!why.empty()) trace_.notes.push_back(fmt::format("Left out, {}: {}.", why, grouped(lines)));
  };
  left_out("text", count(Row::kText) + count(Row::kNewRun) + count(Row::kLostEvents), "");
  left_out("commented_out", commented_rows_, "as comments that look like rows");
  left_out("other_events", count(Row::kOtherEvent) + requeues_.size(), "as other events");
  left_out("requeued", requeued, "as issues that were requeued");
  left_out("no_data", count(Row::kNoData), "as requests that move no data");
  left_out("no_operation", count(Row::kNoOperation), "");
  left_out("absurd_time", trace_.skipped, "");
  if (count(Row::kNoOperation) != 0) {
    trace_.warnings.push_back(fmt::format("{} of the requests have no operation, and are left out",
                                          grouped(count(Row::kNoOperation))));
  }
  if (count(Row::kLostEvents) != 0) {
    trace_.warnings.push_back(fmt::format("the tracer says that it lost events, in {} of the lines",
                                          grouped(count(Row::kLostEvents))));
  }
  if (!reader_->warning().empty()) trace_.warnings.push_back(reader_->warning());
  if (runs_ > 1) {
    trace_.notes.push_back(fmt::format("The file holds {} runs, which follow one another.", runs_));
  }
}

}  // namespace omniflash::sim
