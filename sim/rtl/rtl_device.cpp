#include "sim/rtl/rtl_device.hpp"

namespace omniflash::sim {

RtlDevice::RtlDevice(Card& card, Controller& controller, const std::string& waves)
    : card_(card),
      controller_(controller),
      board_(card,
             {controller.queues, controller.compute_lane, controller.ftl_lane, flash_,
              controller.dispatch_memory, controller.ftl_memory},
             {.waves = waves, .during_access = [this] { step_if_due(); }}) {
  controller.use_owners_memory_ports();
}

std::uint32_t RtlDevice::read_register(std::uint32_t offset) {
  return board_.read_register(offset);
}

void RtlDevice::write_register(std::uint32_t offset, std::uint32_t value) {
  board_.write_register(offset, value);
}

void RtlDevice::step_if_due() {
  exchange();
  if (controller_.next_step() > now()) return;
  controller_.step(now());
  exchange();
}

Nanos RtlDevice::next_event() const {
  return std::max(now(), std::min(controller_.next_step(), board_.next_event()));
}

// The controller's flash streams are private, so that it can see collections start and end.
void RtlDevice::exchange() {
  for (FlashOp op; !flash_.ops.full() && controller_.take_flash_op(op, now());)
    flash_.ops.write(op);
  for (FlashDone done; flash_.done.read_nb(done);) controller_.give_flash_done(done, now());
  controller_.notice_inputs(now());
  board_.notice_streams();
}

void RtlDevice::run_until(Nanos time, std::uint32_t queues) {
  while ((pending() & queues) == 0) {
    const Nanos next = next_event();
    if (next > time || next == kNever) return board_.run(time);
    if (controller_.next_step() <= now()) {
      controller_.step(now());
    } else {
      board_.run(std::min(time, controller_.next_step()));
    }
    exchange();
  }
}

}  // namespace omniflash::sim
