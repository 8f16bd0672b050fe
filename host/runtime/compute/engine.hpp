// Streams the parts of operations through both sides, in bounded memory. Thread-safe.
#pragma once

#include "driver/base/worker_pool.hpp"
#include "host/runtime/compute/options.hpp"
#include "host/runtime/compute/sides.hpp"

namespace omniflash::compute {

struct Work {
  const File& file;
  // Null, unless the caller already holds a pin on all the parts.
  const Pin* held;
  // What progress is measured against.
  ByteRange range;
  placement::WorkKind kind;
  PartSource parts;
  placement::AssumedCost assumed;
  std::uint64_t bytes = range.bytes;  // of the parts together
  bool slow_to_cut = false;           // finding a part may wait for storage
};

// Times an operation, and the core time of its own thread. The engine adds that of its helpers.
class Meter {
 public:
  explicit Meter(Clock& clock) : clock_(clock), start_(clock.now()), work_(clock.work_done()) {}

  void read_into(Report& report) const {
    report.elapsed_ns = clock_.now() - start_;
    report.host_cpu_ns += clock_.work_done() - work_;
  }

 private:
  Clock& clock_;
  Nanos start_;
  Nanos work_;
};

class Engine {
 public:
  Engine(Clock& clock, Device* device, const ComputeOptions& options);

  Clock& clock() const { return clock_; }
  Device* device() const { return device_; }
  placement::Placer& placer() { return placer_; }
  const ComputeOptions& options() const { return options_; }

  // Runs and commits every part, and adds to `report`. If anything throws, so does this, once no
  // part is running.
  void run(const Work& work, const RequestOptions& options, Report& report);

 private:
  class Stream;

  Clock& clock_;
  Device* device_;
  ComputeOptions options_;
  placement::Placer placer_;
  Sides sides_;
  FairSemaphore admission_;
  FairSemaphore launching_;
  WorkerPool workers_;
  WorkerPool core_workers_;
};

// The part of `range` that lies within the file.
ByteRange clip(ByteRange range, const File& file);

}  // namespace omniflash::compute
