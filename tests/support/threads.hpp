#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "driver/base/clock.hpp"

namespace omniflash::test {

// Runs body(0) to body(count - 1), each on a thread of the clock, and waits for them.
inline void run_together(Clock& clock, unsigned count, const std::function<void(unsigned)>& body) {
  std::vector<std::unique_ptr<Thread>> threads;
  threads.reserve(count);
  for (unsigned index = 0; index < count; ++index) {
    threads.push_back(clock.spawn([&body, index] { body(index); }));
  }
  for (const auto& thread : threads) thread->join();
}

}  // namespace omniflash::test
