// Sets and reads how a drive is divided among tenants. Only a drive whose Identity::tenants is not
// zero takes these commands, and one that fails throws DeviceError.
#pragma once

#include <algorithm>
#include <string_view>

#include "driver/abi/tenancy.hpp"
#include "driver/device.hpp"

namespace omniflash {

// The change is durable when it returns kNone, and a cut leaves it done or not begun.
Refusal set_tenancy(Device& device, const Tenancy& tenancy);
// What set_tenancy would return.
Refusal check_tenancy(Device& device, Tenancy tenancy);
TenancyReport report_tenancy(Device& device);

// A command that waits for its tenant's GC holds one of the device's slots, and commands are
// fetched in order. So whoever submits for several tenants gives each a part of the slots, or of
// `threads`.
constexpr std::uint32_t commands_each(std::uint32_t tenants,
                                      std::uint32_t threads = kCommandSlots) {
  return std::max(std::min(threads, kCommandSlots) / tenants, 1U);
}

std::string_view describe(Refusal refusal);
// "none", "shared", "die" or "channel".
std::string_view name_of(Isolation isolation);
// Throws InputError for any other name.
Isolation isolation_named(std::string_view name);

// The largest number from 0 to `most` for which `fits` holds, given that it holds for all below.
template <typename Fits>
std::uint64_t largest_that(std::uint64_t most, Fits fits) {
  std::uint64_t least = 0;
  while (least != most) {
    const std::uint64_t middle = most - (most - least) / 2;
    if (fits(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

}  // namespace omniflash
