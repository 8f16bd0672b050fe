// Every lock, wait, sleep, thread and CPU charge of the driver and the runtime goes through this
// interface, so that the same code runs in simulated time and in wall time.
//
// Any thread of a clock may call it. The caller owns the mutexes, conditions and threads that it
// makes, and the clock must outlive them.
#pragma once

#include <functional>
#include <memory>

#include "driver/abi/units.hpp"

namespace omniflash {

// Works with std::lock_guard and std::unique_lock.
class Mutex {
 public:
  virtual ~Mutex() = default;
  virtual void lock() = 0;
  virtual void unlock() = 0;
};

class Condition {
 public:
  virtual ~Condition() = default;
  // Releases `mutex` until notified or `deadline`, which may be kNever. May wake early.
  virtual void wait_until(Mutex& mutex, Nanos deadline) = 0;
  virtual void notify_all() = 0;
};

class Thread {
 public:
  virtual ~Thread() = default;
  // Waits for the thread's function, and rethrows what it threw. Without a call, the destructor
  // waits instead and drops the error.
  virtual void join() = 0;
};

class Clock {
 public:
  virtual ~Clock() = default;
  virtual bool simulated() const = 0;
  virtual Nanos now() = 0;
  virtual void sleep_until(Nanos time) = 0;
  // No other thread runs before this time, unless the caller wakes one. A simulator may run that
  // far ahead in one go. It is kNever for a lone fibre, and always now() in wall time.
  virtual Nanos quiet_until() { return now(); }
  // Accounts for host work. In simulated time it takes `work` of one core's time, and threads that
  // outnumber the cores share them equally. In wall time the work has taken its own time, and this
  // does nothing.
  virtual void charge(Nanos work) = 0;
  // The core time that the calling thread has used so far.
  virtual Nanos work_done() = 0;
  virtual unsigned cores() const = 0;
  virtual std::unique_ptr<Mutex> make_mutex() = 0;
  virtual std::unique_ptr<Condition> make_condition() = 0;
  virtual std::unique_ptr<Thread> spawn(std::function<void()> body) = 0;
};

// `duration` may be kNever.
inline Nanos deadline_after(Clock& clock, Nanos duration) {
  const Nanos now = clock.now();
  return duration < kNever - now ? now + duration : kNever;
}

}  // namespace omniflash
