#include "host/runtime/cache/workers.hpp"

#include <mutex>

#include "driver/base/error.hpp"

namespace omniflash::cache {

Workers::Workers(Clock& clock, unsigned max_threads)
    : clock_(clock),
      max_threads_(max_threads),
      mutex_(clock.make_mutex()),
      changed_(clock.make_condition()) {}

void Workers::submit(std::function<void()> job) {
  const std::lock_guard guard(*mutex_);
  if (stopped_) return;
  jobs_.push_back(std::move(job));
  if (busy_ + jobs_.size() > threads_.size() && threads_.size() < max_threads_) {
    threads_.push_back(clock_.spawn([this] { work(); }));
  }
  changed_->notify_all();
}

void Workers::stop() {
  {
    const std::lock_guard guard(*mutex_);
    stopped_ = true;
    jobs_.clear();
    changed_->notify_all();
  }
  threads_.clear();
}

void Workers::work() {
  std::unique_lock lock(*mutex_);
  while (!stopped_) {
    if (jobs_.empty()) {
      changed_->wait_until(*mutex_, kNever);
      continue;
    }
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    ++busy_;
    lock.unlock();
    try {
      job();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): whoever needs the page meets it again
    }
    job = nullptr;
    lock.lock();
    --busy_;
  }
}

}  // namespace omniflash::cache
