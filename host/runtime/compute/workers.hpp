// Threads that are kept for reuse. A job never waits for one: the caller bounds how many run.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "driver/clock.hpp"

namespace omniflash::compute {

class Workers {
 public:
  explicit Workers(Clock& clock) : clock_(clock), mutex_(clock.make_mutex()) {}
  // Waits for the jobs that are running.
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
  std::unique_ptr<Mutex> mutex_;
  std::vector<std::unique_ptr<Worker>> all_;
  std::vector<Worker*> idle_;
  bool stopping_ = false;
};

}  // namespace omniflash::compute
