// Small on-chip containers for the control blocks. Their users bound what they put in.
#pragma once

#include "hls/common/ram.hpp"

namespace omniflash {

template <typename T, unsigned Capacity>
class Fifo {
  static_assert((Capacity & (Capacity - 1)) == 0, "the capacity must be a power of two");

 public:
  bool empty() const { return head_ == tail_; }
  bool full() const { return size() == Capacity; }
  unsigned size() const { return tail_ - head_; }
  const T& front() const { return items_[head_ % Capacity]; }
  void drop() { ++head_; }
  // Both stay valid until Capacity more have been pushed.
  const T& pop() { return items_[head_++ % Capacity]; }
  T& push() { return items_.replace(tail_++ % Capacity); }
  void push(const T& item) { push() = item; }

 private:
  unsigned head_ = 0;
  unsigned tail_ = 0;
  Ram<T, Capacity> items_;
};

// Numbers below Capacity that need attention, each held once, in the order first marked.
template <unsigned Capacity>
class WorkList {
 public:
  WorkList() {
#pragma HLS ARRAY_PARTITION variable = marked_ complete
  }

  bool empty() const { return order_.empty(); }
  unsigned size() const { return order_.size(); }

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
  bool marked_[Capacity] = {};  // flip-flops
};

// Hands out the numbers below Capacity, the last one returned first.
template <unsigned Capacity>
class NumberPool {
 public:
  bool exhausted() const { return returned_ == 0 && issued_ == Capacity; }
  std::uint32_t take() { return returned_ != 0 ? stack_[--returned_] : issued_++; }
  void give_back(std::uint32_t number) {
    stack_.replace(returned_++) = static_cast<std::uint16_t>(number);
  }

 private:
  unsigned issued_ = 0;
  unsigned returned_ = 0;
  Ram<std::uint16_t, Capacity> stack_;
};

}  // namespace omniflash
