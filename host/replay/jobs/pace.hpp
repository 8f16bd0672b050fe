// One job as it runs: when its next request is due, which kind it is, and when the job is over.
#pragma once

#include "host/replay/jobs/pattern.hpp"

namespace omniflash {

class RunningJob {
 public:
  // The job must outlive this.
  RunningJob(const ReplayJob& job, std::uint64_t seed, std::uint64_t hot_seed);

  const ReplayJob& job() const { return *job_; }
  // Its group begins.
  void start(Nanos now);
  // It issues nothing from `time` on.
  void stop(Nanos time);

  // kNever if it waits for a request to end, or has issued its last.
  Nanos due() const { return due_; }
  // Only when due() is a time.
  sim::TraceRequest take();
  void ended(Nanos now);

  bool over() const { return due_ == kNever && in_flight_ == 0; }
  Nanos measured_from() const { return measured_from_; }
  // Only once it is over. A job that runs out of time lasts until then, though it is idle.
  Nanos over_at() const { return has_done_enough() ? ready_at_ : std::max(ready_at_, deadline_); }
  double share_done(Nanos now) const;

 private:
  bool has_done_enough() const;
  Nanos allowed_at(sim::TraceOp op) const;
  sim::TraceOp choose_op();
  void plan();

  const ReplayJob* job_;
  JobPattern pattern_;
  Dice dice_;
  std::array<double, 3> rate_allows_at_{};
  Nanos started_ = 0;
  Nanos measured_from_ = 0;
  Nanos deadline_ = kNever;
  Nanos ready_at_ = 0;
  Nanos due_ = kNever;
  std::uint64_t requests_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint32_t in_flight_ = 0;
  std::uint32_t since_thinking_ = 0;
  bool owes_write_ = false;
};

}  // namespace omniflash
