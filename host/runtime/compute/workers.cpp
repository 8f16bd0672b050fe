#include "host/runtime/compute/workers.hpp"

#include <mutex>
#include <utility>

namespace omniflash::compute {

Workers::~Workers() {
  {
    const std::lock_guard lock(*mutex_);
    stopping_ = true;
    for (Worker* worker : idle_) worker->called->notify_all();
  }
  for (const auto& worker : all_) worker->thread.reset();
}

void Workers::start(std::function<void()> job) {
  const std::lock_guard lock(*mutex_);
  if (idle_.empty() && all_.size() >= most_) return waiting_.push_back(std::move(job));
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

void Workers::serve(Worker& worker) {
  std::unique_lock lock(*mutex_);
  while (worker.job || !stopping_) {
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

}  // namespace omniflash::compute
