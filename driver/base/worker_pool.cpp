#include "driver/base/worker_pool.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <utility>

#include "driver/base/error.hpp"

namespace omniflash {
namespace {

// One for_each(). Helpers share it, since one may start after the caller has done everything.
struct Batch {
  const std::function<void(std::size_t)>& job;
  std::size_t count;
  std::unique_ptr<Condition> all_ended;
  std::size_t taken = 0;
  std::size_t ended = 0;
  std::exception_ptr error;

  void take_all(std::unique_lock<Mutex>& lock) {
    while (taken < count) {
      const std::size_t index = taken++;
      lock.unlock();
      std::exception_ptr thrown;
      try {
        job(index);
      } catch (...) {
        thrown = std::current_exception();
      }
      lock.lock();
      if (!error) error = std::move(thrown);
      if (++ended == count) all_ended->notify_all();
    }
  }
};

}  // namespace

void WorkerPool::start(std::function<void()> job) {
  const std::lock_guard lock(*mutex_);
  if (cancelled_) return;
  if (idle_.empty() && all_.size() >= most_threads_) return waiting_.push_back(std::move(job));
  if (idle_.empty()) {
    auto worker = std::make_unique<Worker>(Worker{nullptr, clock_.make_condition()});
    worker->thread = clock_.spawn([this, self = worker.get()] { serve(*self); });
    idle_.push_back(worker.get());
    all_.push_back(std::move(worker));
  }
  idle_.back()->job = std::move(job);
  idle_.back()->called->notify_all();
  idle_.pop_back();
}

void WorkerPool::attempt(std::function<void()> job) {
  start([job = std::move(job)] {
    try {
      job();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): see the header
    }
  });
}

void WorkerPool::for_each(std::size_t count, const std::function<void(std::size_t)>& job) {
  if (count <= 1 || most_threads_ == 0) {
    for (std::size_t i = 0; i < count; ++i) job(i);
    return;
  }
  const auto batch = std::make_shared<Batch>(Batch{job, count, clock_.make_condition()});
  for (std::size_t helpers = std::min(count - 1, most_threads_); helpers != 0; --helpers) {
    start([this, batch] {
      std::unique_lock lock(*mutex_);
      batch->take_all(lock);
    });
  }
  std::unique_lock lock(*mutex_);
  batch->take_all(lock);
  while (batch->ended < count) batch->all_ended->wait_until(*mutex_, kNever);
  if (batch->error) std::rethrow_exception(std::exchange(batch->error, nullptr));
}

void WorkerPool::cancel() {
  std::deque<std::function<void()>> dropped;  // destroyed without the mutex: a job may own anything
  {
    const std::lock_guard lock(*mutex_);
    cancelled_ = true;
    dropped.swap(waiting_);
  }
  join();
}

void WorkerPool::join() {
  {
    const std::lock_guard lock(*mutex_);
    joining_ = true;
    for (Worker* worker : idle_) worker->called->notify_all();
  }
  for (const auto& worker : all_) worker->thread.reset();
}

void WorkerPool::serve(Worker& worker) {
  std::unique_lock lock(*mutex_);
  while (worker.job || !joining_) {
    if (!worker.job) {
      worker.called->wait_until(*mutex_, kNever);
      continue;
    }
    lock.unlock();
    std::exchange(worker.job, nullptr)();
    lock.lock();
    if (waiting_.empty()) {
      idle_.push_back(&worker);
    } else {
      worker.job = std::move(waiting_.front());
      waiting_.pop_front();
    }
  }
}

}  // namespace omniflash
