// The clock of real programs: the operating system's threads, locks and monotonic time.
#pragma once

#include "driver/base/clock.hpp"

namespace omniflash {

class WallClock final : public Clock {
 public:
  // Time starts at zero.
  WallClock();

  bool simulated() const override { return false; }
  Nanos now() override;
  void sleep_until(Nanos time) override;
  void charge(Nanos /*work*/) override {}
  Nanos work_done() override;
  // The cores that this process may run on.
  unsigned cores() const override { return cores_; }
  std::unique_ptr<Mutex> make_mutex() override;
  std::unique_ptr<Condition> make_condition() override;
  std::unique_ptr<Thread> spawn(std::function<void()> body) override;

 private:
  Nanos origin_;
  unsigned cores_;
};

}  // namespace omniflash
