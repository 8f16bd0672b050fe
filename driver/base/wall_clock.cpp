#include "driver/base/wall_clock.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <ctime>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

namespace omniflash {
namespace {

using Steady = std::chrono::steady_clock;

Nanos steady_now() { return std::chrono::nanoseconds(Steady::now().time_since_epoch()).count(); }

Steady::time_point steady_time(Nanos origin, Nanos time) {
  constexpr Nanos kCentury = Nanos{100} * 365 * 86'400 * 1'000'000'000;
  return Steady::time_point(std::chrono::nanoseconds(origin + std::min(time, kCentury)));
}

unsigned usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

struct WallMutex final : Mutex {
  void lock() override { native.lock(); }
  void unlock() override { native.unlock(); }

  std::mutex native;
};

class WallCondition final : public Condition {
 public:
  explicit WallCondition(Nanos origin) : origin_(origin) {}

  void wait_until(Mutex& mutex, Nanos deadline) override {
    std::unique_lock held(static_cast<WallMutex&>(mutex).native, std::adopt_lock);
    if (deadline == kNever) {
      native_.wait(held);
    } else {
      native_.wait_until(held, steady_time(origin_, deadline));
    }
    held.release();  // NOLINT(bugprone-unused-return-value): the caller still holds it
  }

  void notify_all() override { native_.notify_all(); }

 private:
  Nanos origin_;
  std::condition_variable native_;
};

class WallThread final : public Thread {
 public:
  explicit WallThread(std::function<void()> body)
      : native_([this, body = std::move(body)] {
          try {
            body();
          } catch (...) {
            error_ = std::current_exception();
          }
        }) {}

  void join() override {
    if (native_.joinable()) native_.join();
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  std::exception_ptr error_;
  std::jthread native_;
};

}  // namespace

WallClock::WallClock() : origin_(steady_now()), cores_(usable_cores()) {}

Nanos WallClock::now() { return steady_now() - origin_; }

void WallClock::sleep_until(Nanos time) {
  std::this_thread::sleep_until(steady_time(origin_, time));
}

Nanos WallClock::work_done() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return Nanos{1'000'000'000} * used.tv_sec + used.tv_nsec;
}

std::unique_ptr<Mutex> WallClock::make_mutex() { return std::make_unique<WallMutex>(); }

std::unique_ptr<Condition> WallClock::make_condition() {
  return std::make_unique<WallCondition>(origin_);
}

std::unique_ptr<Thread> WallClock::spawn(std::function<void()> body) {
  return std::make_unique<WallThread>(std::move(body));
}

}  // namespace omniflash
