// Is shown what passes between the controller and the parts that execute for it.
#pragma once

#include "driver/abi/ports.hpp"

namespace omniflash::sim {

class Watcher {
 public:
  virtual ~Watcher() = default;

  virtual void started(const FlashOp& op, Nanos now) = 0;
  virtual void ended(const FlashDone& done, Nanos now) = 0;
  // A descriptor for the FTL's lane. It may be shown again until the lane takes it.
  virtual void queued(const Job& job) = 0;
};

}  // namespace omniflash::sim
