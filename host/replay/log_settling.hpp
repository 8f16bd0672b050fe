// Ages a drive of the log layout by giving a load's own writes to the controller's placement, until
// write amplification stops moving. That is quick enough on a small drive to need no cache.
#pragma once

#include "host/open/backend.hpp"
#include "host/replay/load.hpp"
#include "host/replay/replay.hpp"

namespace omniflash {

// The load must have writes. It and `settling` must outlive the result.
Preparation settled_log_ageing(const Load& load, const ReplayOptions& options,
                               ReplayResult::Settling& settling);

}  // namespace omniflash
