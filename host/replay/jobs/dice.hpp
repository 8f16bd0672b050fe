// Random numbers for jobs. The C++ library's distributions differ from one library to the next, and
// a seed must give the same requests everywhere.
#pragma once

#include <cstdint>

namespace omniflash {

// Steele, Lea and Flood's SplitMix64.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  static constexpr std::uint64_t mix(std::uint64_t value) {
    value = (value ^ value >> 30U) * 0xBF58476D1CE4E5B9;
    value = (value ^ value >> 27U) * 0x94D049BB133111EB;
    return value ^ value >> 31U;
  }
  // A seed that depends on both.
  static constexpr std::uint64_t join(std::uint64_t one, std::uint64_t other) {
    return mix(mix(one + kStep) + other);
  }

  std::uint64_t next() { return mix(state_ += kStep); }
  std::uint64_t below(std::uint64_t count) { return next() % count; }
  // From 0 up to, but not including, 1.
  double share() { return static_cast<double>(next() >> 11U) * 0x1p-53; }
  bool chance(double odds) { return odds >= 1 || (odds > 0 && share() < odds); }

 private:
  static constexpr std::uint64_t kStep = 0x9E3779B97F4A7C15;

  std::uint64_t state_;
};

}  // namespace omniflash
