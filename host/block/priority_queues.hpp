// Two views of one block device, a foreground and a background queue, which share it through a
// Pacer. Both see the same bytes, with all that BlockDevice promises.
#pragma once

#include <memory>

#include "driver/pacer.hpp"
#include "host/block/block_device.hpp"

namespace omniflash::block {

class PriorityQueues {
 public:
  // `device` and `clock` must outlive this object. Throws as Pacer does.
  PriorityQueues(BlockDevice& device, Clock& clock, const PacerOptions& options);

  // A call that is held back sleeps in its own thread, so the classes must not share threads.
  BlockDevice& queue(Priority priority) {
    return priority == Priority::kBackground ? *background_ : *foreground_;
  }
  // For work that reaches the drive in another way, such as a compound operation.
  Pacer& pacer() { return pacer_; }

 private:
  Pacer pacer_;
  std::unique_ptr<BlockDevice> foreground_;
  std::unique_ptr<BlockDevice> background_;
};

}  // namespace omniflash::block
