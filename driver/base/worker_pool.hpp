// Threads that are kept for reuse, on either clock. They start only when there is work for them.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "driver/base/clock.hpp"

namespace omniflash {

class WorkerPool {
 public:
  explicit WorkerPool(Clock& clock, std::size_t most_threads = SIZE_MAX)
      : clock_(clock), most_threads_(most_threads), mutex_(clock.make_mutex()) {}
  // Waits for every job.
  ~WorkerPool() { join(); }

  // Jobs start in order, at once unless every thread is busy. `job` must not throw.
  void start(std::function<void()> job);
  // For work that may fail unnoticed, such as reading ahead: whoever needs it meets the Error
  // again.
  void attempt(std::function<void()> job);
  // Calls `job` with each number below `count`, side by side. If one throws, so does this, once
  // none is running. The caller takes the numbers that nobody else has, so a job may call this
  // again, and a pool of no threads still serves it.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& job);
  // Drops the jobs that have not started, now and later, and waits for the others.
  void cancel();

 private:
  struct Worker {
    std::function<void()> job;
    std::unique_ptr<Condition> called;  // its own, so that a job wakes one thread
    std::unique_ptr<Thread> thread;
  };

  void serve(Worker& worker);
  void join();

  Clock& clock_;
  std::size_t most_threads_;
  std::unique_ptr<Mutex> mutex_;
  std::vector<std::unique_ptr<Worker>> all_;
  std::vector<Worker*> idle_;
  std::deque<std::function<void()>> waiting_;
  bool cancelled_ = false;
  bool joining_ = false;
};

}  // namespace omniflash
