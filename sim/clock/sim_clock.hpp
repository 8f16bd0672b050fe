// Simulated time. Threads are fibres that run one at a time, in an order that depends only on what
// they do, so a run repeats exactly. Time passes only while every fibre waits, sleeps or is
// charged.
//
// The thread that calls first is the first fibre; two real threads must never call at once. If all
// fibres wait for each other, the wait that holds up the first fibre throws an Error that says so.
#pragma once

#include "driver/base/clock.hpp"

namespace omniflash::sim {

class Scheduler;

class SimClock final : public Clock {
 public:
  explicit SimClock(unsigned host_cores = 1);
  // Its mutexes, conditions and threads must be destroyed first.
  ~SimClock() override;

  bool simulated() const override { return true; }
  Nanos now() override;
  void sleep_until(Nanos time) override;
  Nanos quiet_until() override;
  void charge(Nanos work) override;
  Nanos work_done() override;
  unsigned cores() const override;
  std::unique_ptr<Mutex> make_mutex() override;
  std::unique_ptr<Condition> make_condition() override;
  std::unique_ptr<Thread> spawn(std::function<void()> body) override;

 private:
  std::unique_ptr<Scheduler> scheduler_;
};

}  // namespace omniflash::sim
