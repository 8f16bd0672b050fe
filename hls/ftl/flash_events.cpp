#include "hls/ftl/flash_events.hpp"

#include "hls/ftl/checked_copy.hpp"
#include "hls/ftl/flush.hpp"
#include "hls/ftl/gc.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/planes.hpp"
#include "hls/ftl/stamps.hpp"
#include "hls/ftl/tasks.hpp"
#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {
namespace {

void check_page(Ftl& ftl, Task& task, std::uint32_t op, FlashStatus status) {
  if (status == FlashStatus::kOk && !ftl.config.check_spares) return;
  const Spare& spare = spare_of(ftl, op);
  if (status != FlashStatus::kOk || !is_current(ftl, spare, task.place.stripe, position_of(op))) {
    task.bad |= bit(position_of(op));
  } else if (spare.bit_errors > ftl.config.ecc_bits / 2) {
    task.weak |= bit(position_of(op));
  }
}

void read_ended(Ftl& ftl, Plane& plane, PageRegister& reg, FlashStatus status) {
  Channel& channel = ftl.channels[plane.channel];
  Task& task = ftl.tables.tasks[task_of(reg.op)];
  reg.use = RegisterUse::kFree;
  check_page(ftl, task, reg.op, status);
  if (reg.for_host) {
    --channel.host_reads;
    if (plane.gc_blocked_until > task.began || channel.gc_blocked_until > task.began) {
      ftl.requests[task.owner].result |= kResultMetGc;
    }
  }
  settle(ftl, task_of(reg.op));
}

void release_channel(Ftl& ftl, std::uint32_t number) {
  ftl.channels[number].held_by_gc = false;
  ftl.channels[number].gc_blocked_until = ftl.now;
  ftl.channels_to_schedule.mark(number);
  for (std::uint32_t depth = 0; depth < ftl.config.planes_per_channel; ++depth) {
    ftl.planes_to_schedule.mark(depth * ftl.config.channels + number);
  }
}

void collection_op_ended(Ftl& ftl, FtlPorts& ports, PlaneId id) {
  Plane& plane = ftl.plane(id);
  retry_put_off_work(ftl, plane.group);
  if (!ftl.traits.untimed_gc) plane.gc_blocked_until = ftl.now;
  if (!ftl.traits.blocks_channel) return;
  const bool keeps_channel = is_collecting(plane) && !collection_yields(ftl, plane);
  if (keeps_channel) return start_collection_op(ftl, ports, id);
  release_channel(ftl, plane.channel);
}

void suspend_answered(Ftl& ftl, Plane& plane, FlashStatus status) {
  if (status != FlashStatus::kOk) {
    plane.suspension.state = Pause::kRunning;
    plane.array_until = ftl.now;  // so that it is not asked again
    return;
  }
  if (plane.array != ArrayUse::kProgram) plane.gc_blocked_until = ftl.now;
  plane.suspension = {Pause::kPaused, plane.array, array_remaining(ftl, plane),
                      plane.suspension.reads};
  plane.array = ArrayUse::kIdle;
  ++ftl.counters.suspensions;
}

void operation_ended(Ftl& ftl, FtlPorts& ports, const FlashDone& done) {
  const auto id = PlaneId(done.plane);
  Plane& plane = ftl.plane(id);
  Channel& channel = ftl.channels[plane.channel];
  PageRegister& reg = plane.reg[done.reg];
  const bool failed = done.status == FlashStatus::kFailed;
  const bool is_copy = plane.gc.checking && done.kind != FlashOpKind::kSuspend &&
                       task_of(reg.op) >= first_copy_task(ftl);
  if (is_copy && done.kind != FlashOpKind::kProgram) return continue_checked_copy(ftl, ports, done);
  switch (is_copy ? FlashOpKind::kCopyback : done.kind) {
    case FlashOpKind::kSense:
      plane.array = ArrayUse::kIdle;
      if (failed) {
        mark_dead(ftl, id);
        read_ended(ftl, plane, reg, done.status);
        break;
      }
      reg.use = RegisterUse::kSensed;
      channel.sensed |= plane.channel_bit;
      break;
    case FlashOpKind::kUnload:
      channel.transferring = false;
      read_ended(ftl, plane, reg, done.status);
      break;
    case FlashOpKind::kLoad:
      channel.transferring = false;
      reg.use = RegisterUse::kLoaded;
      break;
    case FlashOpKind::kProgram:
      plane.array = ArrayUse::kIdle;
      reg.use = RegisterUse::kFree;
      failed ? program_failed(ftl, id, reg.op, reg.page)
             : page_programmed(ftl, id, reg.op, reg.page);
      retry_put_off_work(ftl, plane.group);
      break;
    case FlashOpKind::kCopyback:
      plane.array = ArrayUse::kIdle;
      reg.use = RegisterUse::kFree;
      plane.gc.checking = false;
      failed ? copy_failed(ftl, id) : page_copied(ftl, id);
      collection_op_ended(ftl, ports, id);
      break;
    case FlashOpKind::kErase:
      plane.array = ArrayUse::kIdle;
      victim_erased(ftl, id, failed);
      collection_op_ended(ftl, ports, id);
      break;
    case FlashOpKind::kSuspend:
      suspend_answered(ftl, plane, done.status);
      break;
    case FlashOpKind::kResume:
    case FlashOpKind::kUnloadSpare:
      break;
  }
}

}  // namespace

void on_flash_done(Ftl& ftl, FtlPorts& ports, const FlashDone& done) {
  operation_ended(ftl, ports, done);
  const Plane& plane = ftl.planes[done.plane];
  const Channel& channel = ftl.channels[plane.channel];
  ftl.planes_to_schedule.mark(done.plane);
  if (!channel.transferring && (channel.sensed | channel.wanting) != 0)
    ftl.channels_to_schedule.mark(plane.channel);
}

}  // namespace ftl
}  // namespace omniflash
