// The bounds that a profile puts on a drive's throughput, which priorities share out.
#pragma once

#include <algorithm>

#include "driver/pacer.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash {

// With every plane, channel or the link always busy, and no parity or GC. The profile has flash.
inline PacerOptions peak_rates(const sim::Profile& profile, unsigned drives = 1) {
  const auto peak = [&](double plane_us) {
    const double channel_us = std::max(plane_us / profile.planes_per_channel, profile.transfer_us);
    const double flash = profile.channels * (kPageBytes / (channel_us * 1000));
    return drives * (profile.link_gb_per_s > 0 ? std::min(flash, profile.link_gb_per_s) : flash);
  };
  const double units = static_cast<double>(profile.page_bytes) / kPageBytes;
  return {peak(profile.read_us / units),
          peak(profile.program_us / (units * profile.pages_per_program))};
}

}  // namespace omniflash
