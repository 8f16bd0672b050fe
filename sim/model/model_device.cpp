#include "sim/model/model_device.hpp"

#include <algorithm>

namespace omniflash::sim {

ModelDevice::ModelDevice(Card& card, Controller& controller)
    : card_(card),
      controller_(controller),
      queues_(card, controller.queues),
      compute_lane_(card, controller.compute_lane),
      ftl_lane_(card, controller.ftl_lane, true) {
  if (card.has_flash()) nand_.emplace(card);
}

void ModelDevice::set_clock_mhz(double clock_mhz) {
  controller_.set_clock_mhz(clock_mhz);
  compute_lane_.set_clock_mhz(clock_mhz);
  ftl_lane_.set_clock_mhz(clock_mhz);
}

Nanos ModelDevice::next_event() const {
  const Nanos lanes = std::min(compute_lane_.next_event(), ftl_lane_.next_event());
  const Nanos control = std::min(controller_.next_step(), queues_.next_event());
  return std::min(std::min(lanes, control), nand_ ? nand_->next_event() : kNever);
}

// An event that throws, as on a full host disk, is left half done. So it stops the device for good,
// as a power cut would.
OMNIFLASH_ONE_PIECE void ModelDevice::run_until(Nanos time, std::uint32_t queues) try {
  if (failure_) std::rethrow_exception(failure_);
  while ((pending() & queues) == 0) {
    const Nanos next = next_event();
    if (next > time || next == kNever) {
      if (time != kNever) now_ = std::max(now_, time);
      return;
    }
    now_ = next;
    run_events();
  }
} catch (...) {
  failure_ = std::current_exception();
  throw;
}

// The blocks step first, so that an input which arrives at this instant waits for a whole step.
void ModelDevice::run_events() {
  if (controller_.next_step() == now_) {
    controller_.step(now_);
    for (FlashOp op; controller_.take_flash_op(op, now_);) nand_->start(op, now_);
    queues_.accept(now_);
  }
  for (FlashDone done; nand_ && nand_->next_event() == now_;) {
    if (nand_->finish(done)) controller_.give_flash_done(done, now_);
  }
  if (queues_.next_event() == now_) queues_.finish(now_);
  if (ftl_lane_.next_event() == now_) ftl_lane_.finish();
  if (compute_lane_.next_event() == now_) compute_lane_.finish();
  ftl_lane_.accept(now_);
  compute_lane_.accept(now_);
  controller_.notice_inputs(now_);
}

}  // namespace omniflash::sim
