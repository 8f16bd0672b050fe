// The offsets and sizes of one job's requests, apart from their times.
#pragma once

#include <vector>

#include "host/replay/jobs/spread.hpp"
#include "host/replay/trace/trace.hpp"

namespace omniflash {

// Throws InputError, naming the job, unless it can run on a drive of this size.
void check_job(const ReplayJob& job, std::uint64_t capacity_bytes);

bool issues(const ReplayJob& job, sim::TraceOp op);
std::uint32_t smallest_request(const ReplayJob& job, sim::TraceOp op);
double mean_request(const ReplayJob& job, sim::TraceOp op);

inline const ReplayJob::Direction& direction_of(const ReplayJob& job, sim::TraceOp op) {
  return job.directions[static_cast<std::size_t>(op)];
}

class JobPattern {
 public:
  // The job must outlive this, and have passed check_job.
  JobPattern(const ReplayJob& job, std::uint64_t seed, std::uint64_t hot_seed);

  // Its time is left 0.
  sim::TraceRequest next(sim::TraceOp op);

 private:
  std::uint32_t draw_size(sim::TraceOp op, std::uint64_t room);

  const ReplayJob* job_;
  Dice dice_;
  // Reads and writes that are alike share the first, as they share fio's map of visited blocks.
  std::vector<BlockChooser> choosers_;
  std::array<std::size_t, 3> chooser_of_{};
  std::array<std::uint64_t, 3> next_place_{};
  sim::TraceRequest last_{};
  std::uint32_t run_left_ = 0;
};

}  // namespace omniflash
