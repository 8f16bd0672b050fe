#include "sim/model/memory_timing.hpp"

#include <algorithm>
#include <cmath>

namespace omniflash::sim {

MemoryTiming::MemoryTiming(const Profile& profile)
    : latency_ns_(std::llround(profile.memory_latency_clocks * 1000.0 / profile.clock_mhz)),
      beat_ns_(profile.memory_gb_per_s == 0 ? 0 : kBeatBytes / profile.memory_gb_per_s) {}

// Each round pays off the user that is owed least, or uses up the time.
void MemoryTiming::share_out(double elapsed_ns) {
  double left_ns = elapsed_ns - lines_ns_;
  const double all_ns = owed_ns_[0] + owed_ns_[1] + owed_ns_[2];
  lines_ns_ = all_ns == 0 ? 0 : std::max(0.0, -left_ns);
  if (left_ns >= all_ns) return owed_ns_.fill(0);
  for (std::size_t round = 0; round < owed_ns_.size() && left_ns > 0; ++round) {
    double least_ns = all_ns;
    double users = 0;
    for (const double owed_ns : owed_ns_) {
      if (owed_ns == 0) continue;
      least_ns = std::min(least_ns, owed_ns);
      ++users;
    }
    if (users == 0) return;
    const double share_ns = std::min(least_ns, left_ns / users);
    for (double& owed_ns : owed_ns_) owed_ns = std::max(0.0, owed_ns - share_ns);
    left_ns -= share_ns * users;
  }
}

Nanos MemoryTiming::carry(MemoryUser user, Nanos now, std::uint64_t beats) {
  if (now > at_) {
    share_out(static_cast<double>(now - at_));
    at_ = now;
  }
  double& own_ns = owed_ns_[static_cast<std::size_t>(user)];
  own_ns += static_cast<double>(beats) * beat_ns_;
  double wait_ns = 0;
  for (const double owed_ns : owed_ns_) wait_ns += std::min(owed_ns, own_ns);
  return now + static_cast<Nanos>(static_cast<std::int64_t>(wait_ns));
}

}  // namespace omniflash::sim
