// Runs blocking calls side by side, so that a request waits for all its drives at once.
#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "driver/base/clock.hpp"
#include "host/block/array/layout.hpp"

namespace omniflash::array {

class Crew {
 public:
  // Threads start as they are needed. With none, every job runs on its caller's.
  Crew(Clock& clock, unsigned max_threads)
      : clock_(clock), max_threads_(max_threads), mutex_(clock.make_mutex()) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  ~Crew() {
    {
      const std::lock_guard lock(*mutex_);
      stopped_ = true;
      for (Condition* idle : idle_) idle->notify_all();
    }
    threads_.clear();
  }

  // Calls `job` with each number below `count`. If one throws, so does this, once none is running.
  // The caller takes the jobs that nobody else has, so a job may call this again.
  void run(std::size_t count, const std::function<void(std::size_t)>& job) {
    if (count <= 1 || max_threads_ == 0) {
      for (std::size_t i = 0; i < count; ++i) job(i);
      return;
    }
    Batch batch{job, count, clock_.make_condition()};
    std::unique_lock lock(*mutex_);
    call_helpers(count - 1);
    open_.push_back(&batch);
    while (batch.taken < count) run_one(batch, lock);
    while (batch.ended < count) batch.all_ended->wait_until(*mutex_, kNever);
    if (batch.error) std::rethrow_exception(batch.error);
  }

  void for_each(DriveSet drives, const std::function<void(unsigned)>& job) {
    run(std::popcount(drives), [&](std::size_t index) {
      DriveSet rest = drives;
      for (; index != 0; --index) rest &= rest - 1;
      job(std::countr_zero(rest));
    });
  }

 private:
  struct Batch {
    const std::function<void(std::size_t)>& job;
    std::size_t count;
    std::unique_ptr<Condition> all_ended;
    std::size_t taken = 0;
    std::size_t ended = 0;
    std::exception_ptr error;
  };

  void call_helpers(std::size_t count) {
    for (; count != 0 && !idle_.empty(); --count) {
      idle_.back()->notify_all();
      idle_.pop_back();
    }
    for (; count != 0 && threads_.size() < max_threads_; --count) {
      threads_.push_back(clock_.spawn([this] { help(); }));
    }
  }

  void run_one(Batch& batch, std::unique_lock<Mutex>& lock) {
    const std::size_t index = batch.taken++;
    if (batch.taken == batch.count) std::erase(open_, &batch);
    lock.unlock();
    std::exception_ptr error;
    try {
      batch.job(index);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!batch.error) batch.error = error;
    if (++batch.ended == batch.count) batch.all_ended->notify_all();
  }

  // Each helper sleeps on a condition of its own, so that a batch wakes no more than it needs.
  void help() {
    const auto called = clock_.make_condition();
    std::unique_lock lock(*mutex_);
    while (!stopped_) {
      if (!open_.empty()) {
        run_one(*open_.front(), lock);
        continue;
      }
      idle_.push_back(called.get());
      called->wait_until(*mutex_, kNever);
      std::erase(idle_, called.get());
    }
  }

  Clock& clock_;
  unsigned max_threads_;
  std::unique_ptr<Mutex> mutex_;
  std::deque<Batch*> open_;
  std::vector<Condition*> idle_;
  std::vector<std::unique_ptr<Thread>> threads_;
  bool stopped_ = false;
};

}  // namespace omniflash::array
