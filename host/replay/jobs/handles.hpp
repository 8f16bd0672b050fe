// The placement handles of one job's writes.
#pragma once

#include "host/replay/jobs/dice.hpp"
#include "host/replay/replay.hpp"

namespace omniflash {

class HandleChooser {
 public:
  // The job must outlive this. Its dice are its own, so handles change no offset and no time.
  HandleChooser(const ReplayJob& job, std::uint64_t seed)
      : job_(&job), dice_(Dice::join(seed, 2)) {}

  PlacementHandle next(sim::TraceOp op) {
    const std::size_t count = job_->handles.size();
    if (op != sim::TraceOp::kWrite || count == 0) return 0;
    return job_->handles[job_->handles_at_random ? dice_.below(count) : writes_++ % count];
  }

 private:
  const ReplayJob* job_;
  Dice dice_;
  std::uint64_t writes_ = 0;
};

}  // namespace omniflash
