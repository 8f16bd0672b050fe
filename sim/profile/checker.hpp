// What the checks of both layouts' profiles share.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <string_view>

#include "driver/base/error.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim {

constexpr double kMaxOperationUs = 1e6;

inline std::uint32_t to_ns(double microseconds) { return std::llround(microseconds * 1000); }

// Shares are decimal and doubles are not, so 0.6 of 10 must not come to 5.
inline std::uint32_t share_of(double share, std::uint64_t count) {
  return static_cast<std::uint32_t>(share * static_cast<double>(count) + 1e-6);
}

struct FieldChecker {
  void require(bool holds, std::string_view field, const std::string& rule) const {
    if (!holds) throw InputError(fmt::format("profile {}: {} {}", profile.name, field, rule));
  }

  void range(std::string_view field, double value, double low, double high) const {
    require(value >= low && value <= high, field,
            fmt::format("is {}, and must be from {} to {}", value, low, high));
  }

  const Profile& profile;
};

}  // namespace omniflash::sim
