// Replays a trace on new drives behind the same array that `serve` runs, with its write log.
#pragma once

#include "host/replay/replay.hpp"

namespace omniflash {

// The part of replay() for several drives. `aged` is called before the first request.
void replay_array(const sim::Trace& trace, const ReplayOptions& options, ReplayResult& result,
                  const std::function<void()>& aged);

}  // namespace omniflash
