// Threads that are kept for reuse. Jobs start in order, at once unless `most` are running.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "driver/base/clock.hpp"

namespace omniflash::compute {

class Workers {
 public:
  explicit Workers(Clock& clock, std::size_t most = SIZE_MAX)
      : clock_(clock), most_(most), mutex_(clock.make_mutex()) {}
  // Waits for every job.
  ~Workers();

  // `job` must not throw.
  void start(std::function<void()> job);

 private:
  struct Worker {
    std::function<void()> job;
    std::unique_ptr<Condition> called;
    std::unique_ptr<Thread> thread;
  };

  void serve(Worker& worker);

  Clock& clock_;
  std::size_t most_;
  std::unique_ptr<Mutex> mutex_;
  std::vector<std::unique_ptr<Worker>> all_;
  std::vector<Worker*> idle_;
  std::deque<std::function<void()>> waiting_;
  bool stopping_ = false;
};

}  // namespace omniflash::compute
