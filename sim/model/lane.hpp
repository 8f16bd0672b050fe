// One lane of the data path in software: runs jobs in order, each for the cycles its twin takes.
#pragma once

#include <vector>

#include "sim/model/controller.hpp"
#include "sim/model/kernels/engines.hpp"

namespace omniflash::sim {

class Lane {
 public:
  // With `checksums_all`, every job's status value is the CRC32C of its output, as on the FTL's
  // lane. Otherwise only a copy's is.
  Lane(Card& card, LanePorts& ports, bool checksums_all);

  void set_clock_mhz(double clock_mhz) { clock_mhz_ = clock_mhz; }

  // Takes descriptors while no job is running, and starts the job when it has them all.
  void accept(Nanos now) {
    while (due_ == kNever && !ports_.jobs.empty()) take_descriptor(now);
  }
  Nanos next_event() const { return due_; }
  // Writes the running job's output, and reports it.
  void finish();

 private:
  void take_descriptor(Nanos now);
  bool in_card(CardAddress address, std::uint64_t bytes) const;
  // Each returns the job's cycles.
  std::uint64_t run_copy();
  std::uint64_t run_kernel();
  std::uint64_t run_on_stand_ins();

  std::span<std::byte> card_;
  LanePorts& ports_;
  bool checksums_all_;
  bool stand_ins_;
  double clock_mhz_;
  Engines engines_;
  Job job_{};
  std::vector<Bytes> sources_;
  std::vector<std::byte> joined_;
  bool bus_error_ = false;
  Bytes output_;
  JobDone done_{};
  Nanos due_ = kNever;
};

}  // namespace omniflash::sim
