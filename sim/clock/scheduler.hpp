// The fibres behind SimClock: which runs next, and how far time moves when none can.
#pragma once

#include <boost/context/fiber.hpp>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "driver/abi/units.hpp"

namespace omniflash::sim {

struct Fibre {
  // The Itanium C++ ABI's record of exceptions being handled. It belongs to a real thread, so it is
  // swapped with the fibre; otherwise a wait inside a catch block or a destructor would corrupt it.
  struct Exceptions {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  boost::context::fiber context;
  const void* stack_bottom = nullptr;  // both for AddressSanitizer
  std::size_t stack_bytes = 0;
  Exceptions exceptions;
  std::optional<std::multimap<Nanos, Fibre*>::iterator> timer;
  std::exception_ptr error;
  Nanos work_done = 0;
  Fibre* joining = nullptr;
  Fibre* joiner = nullptr;
  bool blocked = false;
  bool deadlocked = false;
  bool finished = false;
};

class Scheduler {
 public:
  explicit Scheduler(unsigned cores) : cores_(cores) {}
  ~Scheduler();

  Nanos now() const { return now_; }
  unsigned cores() const { return cores_; }
  Fibre& current() { return *current_; }
  Nanos quiet_until() const;

  // Makes `fibre` ready to run `body`. It must outlive the run.
  void start(Fibre& fibre, std::function<void()> body);
  // Suspends the current fibre until wake() or `deadline`. Returns false on a deadlock.
  [[nodiscard]] bool block(Nanos deadline);
  // Does nothing to a fibre that is not blocked.
  void wake(Fibre& fibre);
  void charge(Nanos work);

 private:
  struct StackPool;

  double core_share() const;
  Nanos next_charge_end() const;
  void advance_to(Nanos time);
  void report_deadlock();
  void run_to_next_event();
  Fibre& take_next();
  void hand_over(Fibre& next);
  void keep(boost::context::fiber&& previous);
  void suspend();

  unsigned cores_;
  Nanos now_ = 0;
  Fibre first_;
  Fibre* current_ = &first_;
  Fibre* previous_ = nullptr;
  std::deque<Fibre*> ready_;
  std::multimap<Nanos, Fibre*> timers_;
  // Every charged fibre gets the same share of a core, so one number says how much work each has
  // been given, and a charge ends when that number reaches its key.
  double work_given_ = 0;
  std::multimap<double, Fibre*> charges_;
  std::vector<boost::context::stack_context> spare_stacks_;
};

}  // namespace omniflash::sim
