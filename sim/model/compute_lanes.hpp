// Dispatch's lanes in software, as in rtl/shell/compute_lanes.sv. Each job goes to the lane that it
// names, and all read through one port.
#pragma once

#include <array>
#include <deque>

#include "sim/model/lane.hpp"

namespace omniflash::sim {

class ComputeLanes {
 public:
  ComputeLanes(Card& card, LanePorts& ports);

  void set_clock_mhz(double clock_mhz);
  // These three are as in Lane.
  void accept(Nanos now) {
    if (freed_ || !ports_.jobs.empty()) start_jobs(now);
  }
  Nanos next_event() const { return due_; }
  void finish();

 private:
  void start_jobs(Nanos now);
  void find_next_event();

  LanePorts& ports_;
  std::array<LanePorts, kComputeLanes> own_ports_;
  std::deque<Lane> lanes_;
  Nanos reading_until_ = 0;
  Nanos due_ = kNever;
  bool freed_ = false;  // a job has ended, so that another may start
};

}  // namespace omniflash::sim
