// Runs a blocking call for each of a set of drives, so that a request waits for them all at once.
#pragma once

#include <bit>
#include <functional>

#include "driver/base/worker_pool.hpp"
#include "host/block/array/layout.hpp"

namespace omniflash::array {

inline void for_each_drive(WorkerPool& workers, DriveSet drives,
                           const std::function<void(unsigned)>& job) {
  workers.for_each(std::popcount(drives), [&](std::size_t index) {
    DriveSet rest = drives;
    for (; index != 0; --index) rest &= rest - 1;
    job(std::countr_zero(rest));
  });
}

}  // namespace omniflash::array
