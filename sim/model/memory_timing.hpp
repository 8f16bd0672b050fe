// When card memory has done an access. Each takes the profile's latency, and all share one
// bandwidth: the units that move pages share it equally while they have beats waiting, and single
// lines slip in between. sim/rtl/card_bus.hpp does the same beat by beat.
#pragma once

#include <array>
#include <cstdint>

#include "sim/profile/profile.hpp"

namespace omniflash::sim {

enum class MemoryUser : std::uint8_t { kNand, kFtlLane, kComputeLane };

class MemoryTiming {
 public:
  explicit MemoryTiming(const Profile& profile);

  Nanos latency_ns() const { return latency_ns_; }

  // Reads or writes one line, and returns when that is done.
  Nanos access(Nanos now) {
    lines_ns_ += beat_ns_;
    return now + latency_ns_;
  }

  // When the bandwidth lets `beats` more of the user's cross, behind its earlier ones. It does not
  // include the latency.
  Nanos carry(MemoryUser user, Nanos now, std::uint64_t beats);

 private:
  void share_out(double elapsed_ns);

  Nanos latency_ns_;
  double beat_ns_;
  // The memory's time that each user is still owed, as of `at_`, and that lines have taken since.
  std::array<double, 3> owed_ns_{};
  double lines_ns_ = 0;
  Nanos at_ = 0;
};

}  // namespace omniflash::sim
