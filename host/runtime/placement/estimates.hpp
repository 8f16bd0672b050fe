// Running estimates, made from nothing but completed work.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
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

  double mean_bytes() const { return bytes_.value(); }
  double mean_ns() const { return time_.value(); }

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

// A least-squares plane through about the last `Memory` samples of a time, over two other times.
template <unsigned Memory>
class Fit {
 public:
  using Point = std::array<double, 2>;

  // Flat beyond the inputs that it has seen.
  double at(const Point& x) const {
    double y = y_.value();
    for (unsigned i = 0; i < 2; ++i) {
      y += slope_[i] * std::clamp(x[i] - x_[i].value(), -reach_[i], reach_[i]);
    }
    return y;
  }

  void add(const Point& x, double y) {
    x_[0].add(x[0]);
    x_[1].add(x[1]);
    y_.add(y);
    const Point dx{x[0] - x_[0].value(), x[1] - x_[1].value()};
    across_.add(dx[0] * dx[1]);
    Point variance{};
    for (unsigned i = 0; i < 2; ++i) {
      squares_[i].add(dx[i] * dx[i]);
      with_y_[i].add(dx[i] * (y - y_.value()));
      reach_[i] = 2 * std::sqrt(squares_[i].value());
      // The ridge keeps a slope near zero while its input hardly varies, or follows the other.
      variance[i] = 1.01 * squares_[i].value() + 1e-3 * x_[i].value() * x_[i].value() + 1;
    }
    const double determinant = variance[0] * variance[1] - across_.value() * across_.value();
    for (unsigned i = 0; i < 2; ++i) {
      const double other = across_.value() * with_y_[1 - i].value();
      slope_[i] = (variance[1 - i] * with_y_[i].value() - other) / determinant;
    }
  }

 private:
  std::array<Average<Memory>, 2> x_;
  Average<Memory> y_;
  std::array<Average<Memory>, 2> squares_;
  std::array<Average<Memory>, 2> with_y_;
  Average<Memory> across_;
  Point slope_{};
  Point reach_{};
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
