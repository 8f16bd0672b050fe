// One direction of the link between the host and the card. Transfers share its bandwidth in turn,
// and their latencies overlap.
#pragma once

#include <algorithm>
#include <cmath>

#include "driver/base/clock.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim {

class Link {
 public:
  // In wall time it is free.
  Link(const Profile& profile, const Clock& clock)
      : bytes_per_ns_(clock.simulated() ? profile.link_gb_per_s : 0),
        latency_ns_(clock.simulated() ? std::llround(profile.link_latency_us * 1000) : 0) {}

  bool is_free() const { return bytes_per_ns_ == 0 && latency_ns_ == 0; }

  // Returns when the bytes arrive, which is never before those booked earlier.
  Nanos book(Nanos now, std::size_t bytes) {
    busy_until_ = std::max(busy_until_, now);
    if (bytes_per_ns_ != 0) busy_until_ += std::llround(static_cast<double>(bytes) / bytes_per_ns_);
    return busy_until_ + latency_ns_;
  }

 private:
  double bytes_per_ns_;
  Nanos latency_ns_;
  Nanos busy_until_ = 0;
};

}  // namespace omniflash::sim
