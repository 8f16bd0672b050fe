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

class FairSemaphore {
 public:
  // A part of the capacity, given back on destruction.
  class Share {
   public:
    Share() = default;
    Share(FairSemaphore* owner, std::uint64_t weight) : owner_(owner), weight_(weight) {}
    Share(Share&& other) noexcept { swap(other); }
    Share& operator=(Share&& other) noexcept {
      Share(std::move(other)).swap(*this);
      return *this;
    }
    ~Share() {
      if (weight_ != 0) owner_->leave(weight_);
    }

    // Hands up to `weight` of this share to another.
    Share split(std::uint64_t weight) {
      weight = std::min(weight, weight_);
      weight_ -= weight;
      return {owner_, weight};
    }

   private:
    void swap(Share& other) noexcept {
      std::swap(owner_, other.owner_);
      std::swap(weight_, other.weight_);
    }

    FairSemaphore* owner_ = nullptr;
    std::uint64_t weight_ = 0;
  };

  FairSemaphore(Clock& clock, std::uint64_t capacity)
      : clock_(clock), capacity_(capacity), free_(capacity), mutex_(clock.make_mutex()) {}

  // More than the capacity takes all of it.
  Share enter(std::uint64_t weight = 1) {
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
