#include "hls/ftl/checked_copy.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/planes.hpp"
#include "hls/ftl/tasks.hpp"
#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {
namespace {

void carry_copy(Ftl& ftl, FtlPorts& ports, const FlashDone& before, FlashOpKind kind) {
  Plane& plane = ftl.planes[before.plane];
  Channel& channel = ftl.channels[plane.channel];
  PageRegister& reg = plane.reg[before.reg];
  reg.use = kind == FlashOpKind::kLoad ? RegisterUse::kLoading : RegisterUse::kUnloading;
  channel.transferring = true;
  channel.transfer_until = ftl.now + ftl.config.timing.transfer_ns;
  ports.flash.ops.write({kind, before.reg, false, before.plane, 0, 0, scratch_page(ftl, reg.op),
                         spare_address(ftl, reg.op)});
}

}  // namespace

bool needs_checked_copy(const Ftl& ftl, PlaneId id) {
  return ftl.config.rated_erases != 0 && block_at(ftl, id, ftl.plane(id).gc.victim).has_copies != 0;
}

void start_checked_copy(Ftl& ftl, FtlPorts& ports, PlaneId id, const FlashOp& copyback) {
  Plane& plane = ftl.plane(id);
  const std::uint32_t task = first_copy_task(ftl) + plane.group;
  ftl.tables.tasks[task] = Task{};
  plane.reg[copyback.reg] = {RegisterUse::kSensing, false,
                             op_of(task, raw(id) % ftl.striping.width),
                             PhysicalPage(copyback.target_page), ftl.next_order};
  plane.gc.checking = true;
  plane.array = ArrayUse::kSense;
  plane.array_until = ftl.now + sense_time(ftl, PhysicalPage(copyback.page));
  ports.flash.ops.write({FlashOpKind::kSense, copyback.reg, false, copyback.plane, copyback.page});
}

// A page that cannot be read is programmed as it lies in the register, as copyback would have it.
// A collection that holds its channel waits for no turn, at the channel or at the plane.
void continue_checked_copy(Ftl& ftl, FtlPorts& ports, const FlashDone& done) {
  Plane& plane = ftl.planes[done.plane];
  Channel& channel = ftl.channels[plane.channel];
  PageRegister& reg = plane.reg[done.reg];
  if (done.kind == FlashOpKind::kSense) {
    plane.array = ArrayUse::kIdle;
  } else {
    channel.transferring = false;
  }
  if (done.kind == FlashOpKind::kLoad || done.status != FlashStatus::kOk) {
    reg.use = RegisterUse::kLoaded;
    if (channel.held_by_gc) start_program(ftl, ports, PlaneId(done.plane), done.reg);
  } else if (done.kind == FlashOpKind::kUnload) {
    spare_of(ftl, reg.op).bit_errors = 0;
    carry_copy(ftl, ports, done, FlashOpKind::kLoad);
  } else if (channel.held_by_gc) {
    carry_copy(ftl, ports, done, FlashOpKind::kUnload);
  } else {
    reg.use = RegisterUse::kSensed;
    channel.sensed |= plane.channel_bit;
  }
}

}  // namespace ftl
}  // namespace omniflash
