#include "sim/clock/sim_clock.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "driver/base/error.hpp"
#include "sim/clock/scheduler.hpp"

namespace omniflash::sim {
namespace {

[[noreturn]] void throw_deadlock(const Scheduler& scheduler, const char* awaited) {
  throw Error(fmt::format("deadlock at {} ns of simulated time: all threads wait, this one for {}",
                          scheduler.now(), awaited));
}

// Passes from one fibre to the next in the order in which they asked.
class SimMutex final : public Mutex {
 public:
  explicit SimMutex(Scheduler& scheduler) : scheduler_(scheduler) {}

  void lock() override {
    Fibre* self = &scheduler_.current();
    if (owner_ == nullptr) {
      owner_ = self;
      return;
    }
    waiters_.push_back(self);
    if (scheduler_.block(kNever)) return;
    std::erase(waiters_, self);
    throw_deadlock(scheduler_, "a mutex");
  }

  void unlock() override {
    if (owner_ != &scheduler_.current()) return;  // a deadlock cut its lock() short
    owner_ = nullptr;
    if (waiters_.empty()) return;
    owner_ = waiters_.front();
    waiters_.erase(waiters_.begin());
    scheduler_.wake(*owner_);
  }

 private:
  Scheduler& scheduler_;
  Fibre* owner_ = nullptr;
  std::vector<Fibre*> waiters_;
};

class SimCondition final : public Condition {
 public:
  explicit SimCondition(Scheduler& scheduler) : scheduler_(scheduler) {}

  void wait_until(Mutex& mutex, Nanos deadline) override {
    Scheduler& scheduler = scheduler_;  // once notified, this condition may be destroyed
    Waiter waiter{&scheduler.current()};
    waiters_.push_back(&waiter);
    mutex.unlock();
    const bool woke = scheduler.block(deadline);
    if (!waiter.notified) std::erase(waiters_, &waiter);
    mutex.lock();
    if (!woke) throw_deadlock(scheduler, "a condition");
  }

  void notify_all() override {
    for (Waiter* waiter : waiters_) {
      waiter->notified = true;
      scheduler_.wake(*waiter->fibre);
    }
    waiters_.clear();
  }

 private:
  struct Waiter {
    Fibre* fibre;
    bool notified = false;
  };

  Scheduler& scheduler_;
  std::vector<Waiter*> waiters_;
};

class SimThread final : public Thread {
 public:
  SimThread(Scheduler& scheduler, std::function<void()> body) : scheduler_(scheduler) {
    scheduler_.start(fibre_, std::move(body));
  }

  ~SimThread() override { wait(); }

  void join() override {
    wait();
    if (fibre_.error) std::rethrow_exception(std::exchange(fibre_.error, nullptr));
  }

 private:
  // A deadlock is reported to the fibre that is joined, so this wait always ends.
  void wait() {
    Fibre& self = scheduler_.current();
    fibre_.joiner = &self;
    self.joining = &fibre_;
    while (!fibre_.finished) static_cast<void>(scheduler_.block(kNever));
    self.joining = nullptr;
  }

  Scheduler& scheduler_;
  Fibre fibre_;
};

}  // namespace

SimClock::SimClock(unsigned host_cores) : scheduler_(std::make_unique<Scheduler>(host_cores)) {
  if (host_cores == 0) throw InputError("the simulated host needs at least one core");
}

SimClock::~SimClock() = default;

Nanos SimClock::now() { return scheduler_->now(); }

void SimClock::sleep_until(Nanos time) {
  if (!scheduler_->block(time)) throw_deadlock(*scheduler_, "a time that never comes");
}

Nanos SimClock::quiet_until() { return scheduler_->quiet_until(); }

void SimClock::charge(Nanos work) { scheduler_->charge(work); }

Nanos SimClock::work_done() { return scheduler_->current().work_done; }

unsigned SimClock::cores() const { return scheduler_->cores(); }

std::unique_ptr<Mutex> SimClock::make_mutex() { return std::make_unique<SimMutex>(*scheduler_); }

std::unique_ptr<Condition> SimClock::make_condition() {
  return std::make_unique<SimCondition>(*scheduler_);
}

std::unique_ptr<Thread> SimClock::spawn(std::function<void()> body) {
  return std::make_unique<SimThread>(*scheduler_, std::move(body));
}

}  // namespace omniflash::sim
