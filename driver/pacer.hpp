// Shares a drive between foreground and background work, by holding requests back on the host.
//
// A class that has the drive to itself is never held. While both are active, the background is
// paced to its share of the drive's peak rate, and the foreground to the rest. A write ends in the
// drive's buffer long before its programs do, so work is priced by its size and not by its latency.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "driver/base/clock.hpp"

namespace omniflash {

enum class Priority : std::uint8_t { kForeground, kBackground };

struct Work {
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
};

struct PacerOptions {
  // Rates that the drive cannot sustain more than. So a share of them is at least that share of
  // what the background gets alone.
  double peak_read_bytes_per_ns = 0;
  double peak_write_bytes_per_ns = 0;
  double background_share = 0.1;
  Nanos idle_after_ns = 100'000'000;  // a class is active for this long after each request
};

// Any thread of the clock may call it.
class Pacer {
 public:
  // Throws InputError unless the rates are above 0 and the share is from 0.1 to 0.9.
  Pacer(Clock& clock, const PacerOptions& options);

  // Sleeps until it is this work's turn. Within a class, turns go in the order of the calls.
  void admit(Priority priority, Work work);
  // Whether work of this class would be paced now, because the other is active.
  bool paced(Priority priority) const;

 private:
  struct Class {
    double share;
    Nanos burst_ns;  // how much of its turns it may save up
    Nanos next_turn = 0;
    Nanos active_until = 0;
  };

  Nanos take_turn(Priority priority, Work work, Nanos now);

  Clock& clock_;
  PacerOptions options_;
  std::unique_ptr<Mutex> mutex_;
  std::array<Class, 2> classes_;
};

}  // namespace omniflash
