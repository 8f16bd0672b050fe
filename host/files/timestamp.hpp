#pragma once

#include <cstdint>
#include <ctime>

namespace omniflash {

constexpr std::int64_t kNanosPerSecond = 1'000'000'000;

constexpr std::int64_t to_nanos(const timespec& time) {
  constexpr std::int64_t kLimit = INT64_MAX / kNanosPerSecond - 1;
  const std::int64_t seconds = time.tv_sec > kLimit    ? kLimit
                               : time.tv_sec < -kLimit ? -kLimit
                                                       : time.tv_sec;
  return seconds * kNanosPerSecond + time.tv_nsec;
}

constexpr timespec to_timespec(std::int64_t nanos) {
  const std::int64_t rest = (nanos % kNanosPerSecond + kNanosPerSecond) % kNanosPerSecond;
  return {nanos / kNanosPerSecond - (nanos % kNanosPerSecond < 0 ? 1 : 0), rest};
}

// The date that a changed file gets, to the kernel's own precision. Nothing waits on it or decides
// by it, so simulated runs still repeat.
inline std::int64_t timestamp_ns() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return to_nanos(now);
}

}  // namespace omniflash
