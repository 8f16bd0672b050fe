// Small on-chip containers for the control blocks. Their users bound what they put in.
#pragma once

#include <cstdint>

namespace omniflash {

template <typename T, unsigned Capacity>
class Fifo {
  static_assert((Capacity & (Capacity - 1)) == 0, "the capacity must be a power of two");

 public:
  bool empty() const { return head_ == tail_; }
  bool full() const { return tail_ - head_ == Capacity; }
  T& front() { return items_[head_ % Capacity]; }
  void push(const T& item) { items_[tail_++ % Capacity] = item; }
  T pop() { return items_[head_++ % Capacity]; }

 private:
  unsigned head_ = 0;
  unsigned tail_ = 0;
  T items_[Capacity] = {};
};

// Numbers below Capacity that need attention, each held once, in the order first marked.
template <unsigned Capacity>
class WorkList {
 public:
  bool empty() const { return order_.empty(); }

  void mark(std::uint32_t number) {
    if (marked_[number]) return;
    marked_[number] = true;
    order_.push(static_cast<std::uint16_t>(number));
  }

  std::uint32_t take() {
    const std::uint16_t number = order_.pop();
    marked_[number] = false;
    return number;
  }

 private:
  Fifo<std::uint16_t, Capacity> order_;
  bool marked_[Capacity] = {};
};

// Hands out the numbers below Capacity, the last one returned first.
template <unsigned Capacity>
class NumberPool {
 public:
  bool exhausted() const { return returned_ == 0 && issued_ == Capacity; }
  std::uint32_t take() { return returned_ != 0 ? stack_[--returned_] : issued_++; }
  void give_back(std::uint32_t number) { stack_[returned_++] = static_cast<std::uint16_t>(number); }

 private:
  unsigned issued_ = 0;
  unsigned returned_ = 0;
  std::uint16_t stack_[Capacity] = {};
};

}  // namespace omniflash
