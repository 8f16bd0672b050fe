// Background threads for work that may fail or be dropped unnoticed: reading ahead and evicting.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "driver/base/clock.hpp"

namespace omniflash::cache {

class Workers {
 public:
  // Threads start only when there is work for them.
  Workers(Clock& clock, unsigned max_threads);
  ~Workers() { stop(); }

  void submit(std::function<void()> job);
  // Drops waiting jobs, now and later, and waits for the running ones.
  void stop();

 private:
  void work();

  Clock& clock_;
  unsigned max_threads_;
  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> changed_;
  std::deque<std::function<void()>> jobs_;
  std::vector<std::unique_ptr<Thread>> threads_;
  std::size_t busy_ = 0;
  bool stopped_ = false;
};

}  // namespace omniflash::cache
