// Running estimates, made from nothing but completed work.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "driver/abi/units.hpp"

namespace omniflash::placement {

// The mean of its first `Memory` samples, and from then on a moving average over about as many.
template <unsigned Memory>
class Average {
 public:
  bool known() const { return samples_ != 0; }
  double value() const { return value_; }

  void add(double sample) {
    samples_ = std::min(samples_ + 1, Memory);
    value_ += (sample - value_) / samples_;
  }

  // Makes all that came before count as one sample.
  void age() { samples_ = std::min(samples_, 1U); }

 private:
  double value_ = 0;
  unsigned samples_ = 0;
};

// Nanoseconds a byte. Large samples weigh more than small ones.
template <unsigned Memory>
class Pace {
 public:
  bool known() const { return bytes_.known(); }
  double time_for(std::uint64_t bytes) const { return ns_per_byte_ * static_cast<double>(bytes); }

  void add(Nanos time, std::uint64_t bytes) {
    time_.add(static_cast<double>(time));
    bytes_.add(static_cast<double>(std::max<std::uint64_t>(bytes, 1)));
    ns_per_byte_ = time_.value() / bytes_.value();
  }

  void age() {
    time_.age();
    bytes_.age();
  }

 private:
  Average<Memory> time_;
  Average<Memory> bytes_;
  double ns_per_byte_ = 0;
};

// Fixed costs make small work dearer by the byte, so sizes are measured apart: up to 1.5 KiB,
// 6 KiB, 24 KiB, 96 KiB, and the rest. The usual powers of two lie well inside a class.
constexpr unsigned kSizeClasses = 5;

constexpr unsigned size_class(std::uint64_t bytes) {
  return std::min<unsigned>((std::bit_width(bytes / 1536) + 1) / 2, kSizeClasses - 1);
}

template <typename T>
using BySize = std::array<T, kSizeClasses>;

}  // namespace omniflash::placement
