// The result of an operation that was started without waiting. It owns the operation's thread, and
// is for one thread at a time. The clock must outlive it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <utility>

#include "driver/base/clock.hpp"

namespace omniflash {

// A function that runs on a thread of its own. The destructor waits for it.
template <typename Result>
class Future {
 public:
  Future(Clock& clock, std::function<Result()> function) : state_(std::make_unique<State>()) {
    state_->thread = clock.spawn([state = state_.get(), function = std::move(function)] {
      try {
        state->result = function();
      } catch (...) {
        state->ready = true;
        throw;
      }
      state->ready = true;
    });
  }

  bool ready() const { return state_->ready; }

  // Waits, and returns the result or throws what the function threw. Call it once.
  Result get() {
    state_->thread->join();
    return std::move(state_->result);
  }

 private:
  struct State {
    Result result;
    std::atomic<bool> ready = false;
    std::unique_ptr<Thread> thread;
  };

  std::unique_ptr<State> state_;
};

}  // namespace omniflash
