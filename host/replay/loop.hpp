// The replay loop. One host thread sends each request when it is due or, if every slot is taken, as
// soon as one is free.
#pragma once

#include "driver/base/clock.hpp"
#include "host/replay/load.hpp"
#include "host/replay/replay.hpp"
#include "host/replay/target.hpp"

namespace omniflash {

// Runs the load to its end, and fills in what it measures of `result`, whose capacity must be set.
void run_load(Load& load, ReplayTarget& target, Clock& clock, const ReplayOptions& options,
              ReplayResult& result);

}  // namespace omniflash
