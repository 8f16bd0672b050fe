// Ages a drive by sending it a load's own writes, through the controller, until write amplification
// stops moving. Nothing is timed, and the drive gets all the idle time that it wants.
#pragma once

#include "host/open/backend.hpp"
#include "host/replay/load.hpp"
#include "host/replay/replay.hpp"

namespace omniflash {

// With the fixed layout it settles a drive of its own, or finds one in the cache, and the result
// makes a new drive like it. With the log layout the result does the work. The load must have
// writes, and it and `settling` must outlive the result.
Preparation settled_ageing(const Load& load, const ReplayOptions& options,
                           ReplayResult::Settling& settling);

}  // namespace omniflash
