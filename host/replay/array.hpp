// New drives behind the same array that `serve` runs, with its write log, as a replay's target.
#pragma once

#include <memory>

#include "driver/base/clock.hpp"
#include "host/replay/load.hpp"
#include "host/replay/replay.hpp"
#include "host/replay/target.hpp"

namespace omniflash {

// Throws InputError if these options make no array.
std::uint32_t array_capacity_pages(const ReplayOptions& options);

// Ages the drives for the load. The clock must be simulated. It and the options must outlive the
// result.
std::unique_ptr<ReplayTarget> make_array_target(const Load& load, const ReplayOptions& options,
                                                Clock& clock, double& touched_share);

}  // namespace omniflash
