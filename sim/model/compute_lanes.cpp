#include "sim/model/compute_lanes.hpp"

#include <algorithm>

namespace omniflash::sim {

ComputeLanes::ComputeLanes(Card& card, LanePorts& ports) : ports_(ports) {
  for (std::uint8_t index = 0; index < kComputeLanes; ++index) {
    lanes_.emplace_back(card, own_ports_[index], false).share_port(index, reading_until_);
  }
}

void ComputeLanes::set_clock_mhz(double clock_mhz) {
  for (Lane& lane : lanes_) lane.set_clock_mhz(clock_mhz);
}

// The next descriptor could be for any lane, so a lane whose queue is full holds up all of them.
void ComputeLanes::start_jobs(Nanos now) {
  freed_ = false;
  for (Lane& lane : lanes_) lane.accept(now);
  const auto is_full = [](const LanePorts& own) { return own.jobs.full(); };
  while (!ports_.jobs.empty() && std::ranges::none_of(own_ports_, is_full)) {
    const Job job = ports_.jobs.read();
    own_ports_[job.lane % kComputeLanes].jobs.write(job);
    lanes_[job.lane % kComputeLanes].accept(now);
  }
  find_next_event();
}

void ComputeLanes::finish() {
  for (std::size_t index = 0; index < kComputeLanes; ++index) {
    if (lanes_[index].next_event() != due_) continue;
    lanes_[index].finish();
    ports_.done.write(own_ports_[index].done.read());
  }
  freed_ = true;
  find_next_event();
}

void ComputeLanes::find_next_event() {
  due_ = kNever;
  for (const Lane& lane : lanes_) due_ = std::min(due_, lane.next_event());
}

}  // namespace omniflash::sim
