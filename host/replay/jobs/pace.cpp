#include "host/replay/jobs/pace.hpp"

#include <algorithm>
#include <cmath>

#include "driver/base/assert.hpp"

namespace omniflash {

using sim::TraceOp;
using Mix = ReplayJob::Mix;

RunningJob::RunningJob(const ReplayJob& job, std::uint64_t seed, std::uint64_t hot_seed)
    : job_(&job), pattern_(job, seed, hot_seed), dice_(Dice::join(seed, 1)) {}

void RunningJob::start(Nanos now) {
  ready_at_ = started_ = now + job_->delay_ns;
  measured_from_ = started_ + job_->ramp_ns;
  if (job_->runtime_ns != 0) deadline_ = measured_from_ + job_->runtime_ns;
  plan();
}

void RunningJob::stop(Nanos time) {
  deadline_ = std::min(deadline_, time);
  if (due_ >= deadline_) due_ = kNever;
}

// What is left of its bytes may be less than a request.
bool RunningJob::has_done_enough() const {
  if (owes_write_) return false;
  if (job_->most_requests != 0 && requests_ >= job_->most_requests) return true;
  const auto fits = [&](TraceOp op) {
    return issues(*job_, op) && bytes_ + smallest_request(*job_, op) <= job_->most_bytes;
  };
  return job_->most_bytes != 0 &&
         !(fits(TraceOp::kRead) || fits(TraceOp::kWrite) || fits(TraceOp::kTrim));
}

Nanos RunningJob::allowed_at(TraceOp op) const {
  if (!issues(*job_, op)) return kNever;
  return started_ + static_cast<Nanos>(rate_allows_at_[static_cast<std::size_t>(op)]);
}

void RunningJob::plan() {
  due_ = kNever;
  const bool thinks = job_->think_ns != 0 && since_thinking_ == job_->think_requests;
  if (in_flight_ == job_->depth || thinks || has_done_enough()) return;
  const Nanos allowed = job_->mix == Mix::kReadsAndWrites
                            ? std::min(allowed_at(TraceOp::kRead), allowed_at(TraceOp::kWrite))
                            : allowed_at(owes_write_ ? TraceOp::kWrite : TraceOp::kTrim);
  const Nanos due = std::max(ready_at_, allowed);
  if (due < deadline_) due_ = due;
}

// As in fio, a direction that its rate holds back gives its turn to the other.
TraceOp RunningJob::choose_op() {
  if (job_->mix != Mix::kReadsAndWrites) return owes_write_ ? TraceOp::kWrite : TraceOp::kTrim;
  const bool reads = dice_.chance(job_->read_share);
  const bool held = allowed_at(reads ? TraceOp::kRead : TraceOp::kWrite) > due_;
  return reads != held ? TraceOp::kRead : TraceOp::kWrite;
}

// A job that has fallen behind its rate catches up as fast as its depth lets it.
sim::TraceRequest RunningJob::take() {
  OMNIFLASH_ASSERT(due_ != kNever);
  sim::TraceRequest request = pattern_.next(choose_op());
  request.time = ready_at_ = due_;
  if (const double rate = direction_of(*job_, request.op).bytes_per_s; rate != 0) {
    const double gap = request.bytes * 1e9 / rate;
    double& allowed = rate_allows_at_[static_cast<std::size_t>(request.op)];
    allowed += job_->poisson ? -gap * std::log1p(-dice_.share()) : gap;
    if (allowed > 0x1p62) stop(due_);
  }
  // A trim and its write count as one.
  owes_write_ = job_->mix == Mix::kTrimThenWrite && request.op == TraceOp::kTrim;
  if (!owes_write_) {
    ++requests_;
    bytes_ += request.bytes;
  }
  ++in_flight_;
  ++since_thinking_;
  plan();
  return request;
}

void RunningJob::ended(Nanos now) {
  OMNIFLASH_ASSERT(in_flight_ != 0);
  --in_flight_;
  if (due_ != kNever) return;
  ready_at_ = now;
  if (in_flight_ == 0 && since_thinking_ == job_->think_requests) {
    since_thinking_ = 0;
    if (!has_done_enough()) ready_at_ = std::min(now + job_->think_ns, std::max(now, deadline_));
  }
  plan();
}

double RunningJob::share_done(Nanos now) const {
  const auto share = [](std::uint64_t part, std::uint64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  };
  const Nanos length = job_->runtime_ns == 0 ? 0 : job_->ramp_ns + job_->runtime_ns;
  return std::min(
      1.0, std::max({share(std::max(now, started_) - started_, length),
                     share(requests_, job_->most_requests), share(bytes_, job_->most_bytes)}));
}

}  // namespace omniflash
