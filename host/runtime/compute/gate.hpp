// A counting semaphore that serves its callers in the order in which they came.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "driver/base/clock.hpp"

namespace omniflash::compute {

class Gate {
 public:
  // A share of a gate, given back on destruction.
  class Pass {
   public:
    Pass() = default;
    Pass(Gate* gate, std::uint64_t weight) : gate_(gate), weight_(weight) {}
    Pass(Pass&& other) noexcept { swap(other); }
    Pass& operator=(Pass&& other) noexcept {
      Pass(std::move(other)).swap(*this);
      return *this;
    }
    ~Pass() {
      if (weight_ != 0) gate_->leave(weight_);
    }

    // Hands up to `weight` of this share to a pass of its own.
    Pass split(std::uint64_t weight) {
      weight = std::min(weight, weight_);
      weight_ -= weight;
      return {gate_, weight};
    }

   private:
    void swap(Pass& other) noexcept {
      std::swap(gate_, other.gate_);
      std::swap(weight_, other.weight_);
    }

    Gate* gate_ = nullptr;
    std::uint64_t weight_ = 0;
  };

  Gate(Clock& clock, std::uint64_t capacity)
      : clock_(clock), capacity_(capacity), free_(capacity), mutex_(clock.make_mutex()) {}

  // More than the capacity takes the whole gate.
  Pass enter(std::uint64_t weight = 1) {
    weight = std::min(weight, capacity_);
    const std::lock_guard lock(*mutex_);
    if (line_.empty() && weight <= free_) {
      free_ -= weight;
    } else {
      Waiter waiter{weight, clock_.make_condition()};
      line_.push_back(&waiter);
      try {
        while (!waiter.admitted) waiter.called->wait_until(*mutex_, kNever);
      } catch (...) {
        std::erase(line_, &waiter);
        throw;
      }
    }
    return {this, weight};
  }

 private:
  struct Waiter {
    std::uint64_t weight;
    std::unique_ptr<Condition> called;
    bool admitted = false;
  };

  void leave(std::uint64_t weight) {
    const std::lock_guard lock(*mutex_);
    free_ += weight;
    for (; !line_.empty() && line_.front()->weight <= free_; line_.pop_front()) {
      free_ -= line_.front()->weight;
      line_.front()->admitted = true;
      line_.front()->called->notify_all();
    }
  }

  Clock& clock_;
  std::uint64_t capacity_;
  std::uint64_t free_;
  std::unique_ptr<Mutex> mutex_;
  std::deque<Waiter*> line_;
};

}  // namespace omniflash::compute
