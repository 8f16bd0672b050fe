// Where work runs, and why. All are plain values, which any thread may copy.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "host/runtime/cache/options.hpp"

namespace omniflash {

enum class Placement : std::uint8_t {
  kHost,
  kDevice,
  kRatio,    // where most of the bytes are cached
  kDynamic,  // OmniDynamic's Equation 1
  kAuto,
};

constexpr std::array<std::string_view, 5> kPlacementNames{"host", "device", "ratio", "dynamic",
                                                          "auto"};

// Throws InputError.
Placement parse_placement(std::string_view name);

// How much of Equation 1 `dynamic` uses. Each has the terms of those before it, as in the paper's
// Figure 8.
enum class ModelTerms : std::uint8_t { kMovement, kExecution, kQueue };

enum class Side : std::uint8_t { kHost, kDevice };

// The terms of T_h or T_d, in nanoseconds.
struct Terms {
  double link = 0;     // between the host and the card
  double storage = 0;  // from storage to this side
  double queue = 0;
  double execute = 0;
  bool measured = true;  // if not, some term has had no sample yet and is assumed, or else zero

  double total() const { return link + storage + queue + execute; }
};

// What `auto` assumes of a card until it has measured it. A rate of zero makes its term free.
struct AssumedRates {
  double clock_ghz = 0;  // the kernels'
  double link_gb_per_s = 0;
  double link_latency_ns = 0;
  double storage_gb_per_s = 0;
};

enum class Reason : std::uint8_t {
  kFixed,      // the caller chose
  kCached,     // most of the bytes are cached there
  kFaster,     // its predicted time is the lower
  kUntried,    // there is nothing to predict from yet
  kProbe,      // the side's measurements have grown old
  kSavesCore,  // feeding the device would take more of the busy host than the work itself
  kNoDevice,   // there is none, or it is failing
  kAssumed,    // it would be the faster, at the assumed rates
};

constexpr std::array<std::string_view, 8> kReasonNames{
    "fixed", "cached", "faster", "untried", "probe", "saves a core", "no device", "assumed"};

struct Decision {
  Side side = Side::kHost;
  Reason reason = Reason::kFixed;
  Terms host;
  Terms device;
  // How much later than its terms `auto` expects the part to end; below zero if it will overtake
  // others. They lose what it gains, so this has no say in the choice.
  double lateness = 0;

  const Terms& chosen() const { return side == Side::kHost ? host : device; }
  double expected() const { return chosen().total() + lateness; }
};

constexpr std::uint64_t total_bytes(const Residency& cached) {
  return cached.host_bytes + cached.device_bytes + cached.storage_bytes;
}

// The tier that holds the most. A tie goes to the nearer to the host.
constexpr Tier main_tier(const Residency& cached) {
  if (cached.storage_bytes > cached.host_bytes && cached.storage_bytes > cached.device_bytes) {
    return Tier::kStorage;
  }
  return cached.host_bytes >= cached.device_bytes ? Tier::kHost : Tier::kDevice;
}

}  // namespace omniflash
