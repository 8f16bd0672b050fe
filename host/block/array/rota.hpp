// Decides whose turn it is to collect garbage in an array. It does no I/O and reads no clock, so
// the served array and a replay share it.
//
// Ask each drive for its own window with kAskWindow, and make a Rota from the longest answer. Then
// send every drive its window_for(), and do so again whenever review() returns true.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "driver/abi/command.hpp"
#include "driver/base/error.hpp"

namespace omniflash::array {

enum class Windows : std::uint8_t {
  kOff,
  kStatic,   // of the length that the drives ask for
  kDynamic,  // longer while no read meets two busy drives, which lets more pages die before GC
};

inline Windows parse_windows(std::string_view name) {
  if (name == "off") return Windows::kOff;
  if (name == "static") return Windows::kStatic;
  if (name == "dynamic") return Windows::kDynamic;
  throw InputError("--gc-windows is '" + std::string(name) + "'; use static, dynamic or off");
}

// As a lone drive, whose window never closes.
constexpr GcWindow kAskWindow{0, 0, 1, 0};

class Rota {
 public:
  // TeaFA's additive increase and multiplicative decrease.
  static constexpr Nanos kReviewEveryNs = 50'000'000;
  static constexpr std::uint64_t kIncreaseUs = 10'000;
  // A drive with space to spare never objects, and would otherwise put GC off without limit.
  static constexpr std::uint64_t kLongestOverShortest = 8;

  Rota(Windows windows, unsigned drives, std::uint32_t shortest_us, Nanos now)
      : windows_(windows),
        drives_(drives),
        shortest_us_(std::max(shortest_us, 1U)),
        window_us_(shortest_us_),
        anchor_(now),
        next_review_(windows == Windows::kDynamic ? now + kReviewEveryNs : kNever) {}

  GcWindow window_for(unsigned drive, Nanos now) const {
    if (windows_ == Windows::kOff) return {};
    return {elapsed(now), window_us_, static_cast<std::uint16_t>(drives_),
            static_cast<std::uint16_t>(drive)};
  }
  std::uint32_t window_us() const { return window_us_; }

  // After each band is read. Two busy drives mean that one was forced to collect out of its turn.
  void note_refusals(unsigned count) { overlapped_ = overlapped_ || count > 1; }

  // Returns whether the window has changed. It does nothing before next_review().
  bool review(Nanos now) {
    if (now < next_review_) return false;
    next_review_ = now + kReviewEveryNs;
    const std::uint64_t longest = std::min<std::uint64_t>(kLongestOverShortest * shortest_us_, ~0U);
    const std::uint64_t wanted = overlapped_ ? window_us_ / 2 : window_us_ + kIncreaseUs;
    overlapped_ = false;
    const auto next =
        static_cast<std::uint32_t>(std::clamp<std::uint64_t>(wanted, shortest_us_, longest));
    if (next == window_us_) return false;
    resize(next, now);
    return true;
  }
  Nanos next_review() const { return next_review_; }

 private:
  Nanos length_ns() const { return Nanos{window_us_} * 1000; }
  Nanos elapsed(Nanos now) const {
    return (elapsed_at_anchor_ + now - anchor_) % (length_ns() * drives_);
  }

  // The drive that has the turn keeps it, for long enough to end the collections that it has begun.
  void resize(std::uint32_t window_us, Nanos now) {
    const Nanos turns_begun = elapsed(now) / length_ns() + 1;
    const Nanos left = turns_begun * length_ns() - elapsed(now);
    window_us_ = window_us;
    elapsed_at_anchor_ = turns_begun * length_ns() - std::min(left, length_ns());
    anchor_ = now;
  }

  Windows windows_;
  unsigned drives_;
  std::uint32_t shortest_us_;
  std::uint32_t window_us_;
  Nanos anchor_;
  Nanos elapsed_at_anchor_ = 0;
  Nanos next_review_;
  bool overlapped_ = false;
};

}  // namespace omniflash::array
