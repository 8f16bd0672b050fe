// Told to stop, nbdkit waits for every client to send a request or hang up, which an idle one never
// does. This bounds that wait. A process has at most one.
#pragma once

#include <functional>
#include <semaphore>
#include <thread>

namespace omniflash::nbd {

class StopGuard {
 public:
  // After SIGINT, SIGTERM, SIGHUP or SIGQUIT it calls `ask`. If this object still exists a second
  // later, it calls `force`. Both run on a thread of its own.
  StopGuard(std::function<void()> ask, std::function<void()> force);
  StopGuard(const StopGuard&) = delete;
  StopGuard& operator=(const StopGuard&) = delete;
  ~StopGuard();

 private:
  std::binary_semaphore ended_{0};
  std::jthread watcher_;
};

}  // namespace omniflash::nbd
