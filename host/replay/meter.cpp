#include "host/replay/meter.hpp"

#include <algorithm>
#include <cmath>

namespace omniflash {
namespace {

using sim::TraceOp;

constexpr double kTailShare = 0.001;

// Calls `visit` with each column that these options keep.
template <typename Visit>
void each_column(RequestColumns& columns, const ReplayOptions& options, Visit visit) {
  const auto all = [&](auto&... column) { (visit(column), ...); };
  if (options.keep == Keep::kTotals) return;
  all(columns.arrival_ns, columns.latency_ns, columns.op, columns.met_gc);
  if (options.deadline_ns != 0) all(columns.predicted_late, columns.predicted_ns);
  if (options.keep != Keep::kEverything) return;
  all(columns.offset, columns.bytes, columns.job, columns.causes_ns);
}

}  // namespace

Meter::Meter(const Load& load, const ReplayOptions& options, ReplayResult& result)
    : load_(load),
      options_(options),
      result_(result),
      reports_(std::max<std::size_t>(1, load.report_names().size())) {
  each_column(result.requests, options, [&](auto& it) { it.reserve(load.shape().requests); });
}

std::uint64_t Meter::arrived(const LoadRequest& request) {
  if (request.op == TraceOp::kWrite && (measuring() || request.measured)) {
    result_.host_written_bytes += request.bytes;
  }
  if (!request.measured) return 0;
  each_column(result_.requests, options_, [](auto& column) { column.emplace_back(); });
  return rows_++;
}

void Meter::keep(const LoadRequest& request, std::uint64_t row, const RequestOutcome& outcome) {
  RequestColumns& columns = result_.requests;
  columns.arrival_ns[row] = request.arrival;
  columns.latency_ns[row] = outcome.latency;
  columns.op[row] = static_cast<std::uint8_t>(request.op);
  columns.met_gc[row] = outcome.met_gc ? 1 : 0;
  if (options_.deadline_ns != 0) {
    columns.predicted_late[row] = outcome.predicted_late ? 1 : 0;
    columns.predicted_ns[row] = outcome.predicted_ns;
  }
  if (options_.keep != Keep::kEverything) return;
  columns.offset[row] = request.offset;
  columns.bytes[row] = request.bytes;
  columns.job[row] = request.report;
  std::ranges::copy(outcome.causes, columns.causes_ns[row].begin());
}

void Meter::ended(const LoadRequest& request, std::uint64_t row, const RequestOutcome& outcome) {
  if (!request.measured) return;
  if (options_.keep != Keep::kTotals) keep(request, row, outcome);
  Report& report = reports_[request.report];
  report.stretch.until = request.arrival + outcome.latency;
  if (request.op == TraceOp::kTrim) {
    ++report.trims;
    return;
  }
  if (request.op == TraceOp::kWrite) {
    report.writes.add(outcome.latency);
    report.written_bytes += request.bytes;
    result_.asked_written_pages += request.pages;
    return;
  }
  const std::size_t bucket = report.reads.add(outcome.latency);
  report.read_bytes += request.bytes;
  result_.asked_read_pages += request.pages;
  result_.gc_blocked_reads += outcome.met_gc ? 1 : 0;
  if (bucket >= causes_by_bucket_.size()) causes_by_bucket_.resize(bucket + 1);
  for (std::size_t cause = 0; cause < kCauseCount; ++cause) {
    causes_by_bucket_[bucket][cause] += static_cast<double>(outcome.causes[cause]);
  }
  if (outcome.latency <= slowest_read_) return;
  slowest_read_ = outcome.latency;
  result_.slowest_read_arrival_ns = request.arrival;
}

void Meter::Report::add(const Report& other) {
  reads.add(other.reads);
  writes.add(other.writes);
  trims += other.trims;
  read_bytes += other.read_bytes;
  written_bytes += other.written_bytes;
  stretch = {std::min(stretch.from, other.stretch.from),
             std::max(stretch.until, other.stretch.until)};
}

RequestTotals Meter::Report::totals(const std::string& name) const {
  const Nanos duration = stretch.until - std::min(stretch.from, stretch.until);
  return {name, reads.summary(), writes.summary(), trims, read_bytes, written_bytes, duration};
}

// The bucket in which the tail begins counts by its share.
void Meter::explain(const LatencyHistogram& reads) {
  const auto count = static_cast<double>(result_.all.reads.count);
  const double in_tail = std::ceil(count * kTailShare);
  double wanted = in_tail;
  for (std::size_t bucket = causes_by_bucket_.size(); bucket-- > 0;) {
    const auto here = static_cast<double>(reads.count_in(bucket));
    if (here == 0) continue;
    const double taken = std::min(here, wanted);
    wanted -= taken;
    for (std::size_t cause = 0; cause < kCauseCount; ++cause) {
      result_.why_mean_ns[cause] += causes_by_bucket_[bucket][cause] / count;
      result_.why_tail_ns[cause] += causes_by_bucket_[bucket][cause] * taken / here / in_tail;
    }
  }
}

void Meter::finish() {
  const std::vector<std::string> names = load_.report_names();
  Report all{.stretch = {kNever, 0}};
  for (std::uint32_t index = 0; index < reports_.size(); ++index) {
    Report& report = reports_[index];
    const Load::Stretch planned = load_.stretch(index);
    const bool measured = report.stretch.until != 0;
    report.stretch = {planned.from, std::max(planned.until, report.stretch.until)};
    if (!names.empty()) result_.jobs.push_back(report.totals(names[index]));
    if (measured || reports_.size() == 1) all.add(report);
  }
  result_.all = all.totals("");
  explain(all.reads);
}

}  // namespace omniflash
