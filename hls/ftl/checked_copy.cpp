#include "hls/ftl/checked_copy.hpp"

#include <cstddef>

#include "hls/ftl/card_memory.hpp"
#include "hls/ftl/planes.hpp"
#include "hls/ftl/tasks.hpp"
#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {
namespace {

void carry_copy(Ftl& ftl, Plane& plane, Channel& channel, std::uint8_t number, FlashOpKind kind) {
  PageRegister& reg = plane.reg[number];
  reg.use = kind == FlashOpKind::kLoad ? RegisterUse::kLoading : RegisterUse::kUnloading;
  begin_transfer(ftl, channel);
  ftl.flash.ops.push(
      {kind, number, false, on_wire(plane.id), 0, 0, reg.landing, spare_address(ftl, reg.op)});
}

}  // namespace

bool needs_checked_copy(const Ftl& ftl, const Plane& plane) {
  return ftl.config.rated_erases != 0 && block_at(ftl, plane.id, plane.gc.victim).has_copies != 0;
}

void start_checked_copy(Ftl& ftl, Plane& plane, const FlashOp& copyback) {
  const std::uint32_t op = op_of(first_copy_task(ftl) + plane.group, lowest(plane.group_bit));
  plane.reg[copyback.reg] = {RegisterUse::kSensing, false,          op,
                             plane.gc.target,       ftl.next_order, scratch_page(ftl, op)};
  plane.gc.checking = true;
  occupy_array(ftl, plane, ArrayUse::kSense, sense_time(ftl, plane.gc.source));
  ftl.flash.ops.push({FlashOpKind::kSense, copyback.reg, false, copyback.plane, copyback.page});
}

// A page that cannot be read is programmed as it lies in the register, as copyback would have it.
// A collection that holds its channel waits for no turn, at the channel or at the plane.
void continue_checked_copy(Ftl& ftl, Plane& plane, Channel& channel, const FlashDone& done) {
  PageRegister& reg = plane.reg[done.reg];
  if (done.kind == FlashOpKind::kSense) plane.array = ArrayUse::kIdle;
  if (done.kind == FlashOpKind::kLoad || done.status != FlashStatus::kOk) {
    if (done.kind != FlashOpKind::kSense) channel.transferring = false;
    reg.use = RegisterUse::kLoaded;
    if (channel.held_by_gc) start_program(ftl, plane, done.reg);
  } else if (done.kind == FlashOpKind::kUnload) {
    // It keeps the channel for the load.
    ftl.memory.write_word(spare_address(ftl, reg.op) + offsetof(Spare, bit_errors), 0);
    confirm(ftl, MemoryFor::kCheckedCopy, raw(plane.id) * 2 + done.reg);
  } else if (channel.held_by_gc) {
    carry_copy(ftl, plane, channel, done.reg, FlashOpKind::kUnload);
  } else {
    reg.use = RegisterUse::kSensed;
    channel.sensed |= plane.channel_bit;
  }
}

void load_checked_copy(Ftl& ftl, std::uint32_t number) {
  Plane& plane = ftl.planes.edit(number / 2);
  carry_copy(ftl, plane, ftl.channels.edit(plane.channel), number % 2, FlashOpKind::kLoad);
}

}  // namespace ftl
}  // namespace omniflash
