#include "host/nvme/target/lease.hpp"

#include "host/nvme/target/queue.hpp"
#include "host/nvme/target/window.hpp"

namespace omniflash::nvme {

Status Lease::take(const std::shared_ptr<Controller>& controller, const Sqe& command, Nanos now) {
  if (device_ == nullptr) return Status::kInvalidOpcode;
  const Token token{command.dw10, command.dw11, command.dw12, command.dw13};
  const std::uint64_t bytes = std::uint64_t{command.dw14} * kPageBytes;
  const bool is_holder = held_ && token == token_ && controller->host_nqn == holder_->host_nqn;
  if (held_ && controller == holder_) return kOutOfSequence;
  if (is_holder) {
    // The host has given up on its old connections, though we may not have seen them end.
    if (Queue* old = holder_->queues[0]) old->close();
  } else if (command.dw15 != 0) {
    return kLeaseLost;  // another opener came between, or we restarted without its window
  } else if (held_ && cut_off_at_ == kNever) {
    return kReservationConflict;
  } else if (held_ && now - cut_off_at_ < limits_.lease_ns) {
    return kNotReady;
  }
  // An old write must not land on top of a new one.
  if (holder_ && holder_->running != 0) return kNotReady;

  if (!is_holder) {
    if (bytes == 0) return Status::kInvalidField;
    if (bytes > limits_.window_bytes) return kCapacityExceeded;
    held_ = false;
    window_.reset();
    CardBuffer memory = device_->memory().try_allocate(bytes);
    if (!memory) return kCapacityExceeded;
    window_ = std::make_shared<Window>(*device_, std::move(memory));
  }
  holder_ = controller;
  held_ = true;
  token_ = token;
  cut_off_at_ = kNever;
  return Status::kSuccess;
}

std::shared_ptr<Window> Lease::window_of(const Controller& controller) const {
  return &controller == holder_.get() ? window_ : nullptr;
}

void Lease::release(const Controller& controller) {
  if (&controller != holder_.get()) return;
  held_ = false;
  window_.reset();
}

void Lease::cut_off(const Controller& controller, Nanos now) {
  if (&controller == holder_.get()) cut_off_at_ = now;
}

}  // namespace omniflash::nvme
