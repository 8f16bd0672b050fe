#include "hls/ftl/flash_events.hpp"

#include "hls/ftl/checked_copy.hpp"
#include "hls/ftl/flush.hpp"
#include "hls/ftl/gc.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/planes.hpp"
#include "hls/ftl/read.hpp"
#include "hls/ftl/stamps.hpp"
#include "hls/ftl/tasks.hpp"
#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {
namespace {

void check_page(Ftl& ftl, Task& task, std::uint32_t op, const FlashDone& done) {
  const std::uint32_t position = position_of(op);
  if (done.status != FlashStatus::kOk) task.bad |= bit(position);
  if (!ftl.config.check_spares) return;
  if (!is_for_host(ftl, task_of(op)) && (task.replaced & bit(position)) == 0) {
    edit_page_op(ftl, op).crc = done.spare.crc;
  }
  if (done.status != FlashStatus::kOk) return;
  const std::uint32_t stamp = stamp_at(ftl, task, position);
  if (!is_current(ftl.striping, done.spare, task.place.stripe, position, stamp)) {
    task.bad |= bit(position);
  } else if (done.spare.bit_errors > ftl.config.ecc_bits / 2) {
    task.weak |= bit(position);
  }
}

void read_ended(Ftl& ftl, Plane& plane, Channel& channel, const FlashDone& done) {
  PageRegister& reg = plane.reg[done.reg];
  Task& task = ftl.tasks.edit(task_of(reg.op));
  reg.use = RegisterUse::kFree;
  check_page(ftl, task, reg.op, done);
  if (!reg.for_host) return settle(ftl, task_of(reg.op), task);
  --channel.host_reads;
  if (plane.gc_blocked_until > task.began || channel.gc_blocked_until > task.began) {
    ftl.requests.edit(task.owner).result |= kResultMetGc;
  }
  settle_read(ftl, task_of(reg.op), task);
}

void program_ended(Ftl& ftl, Plane& plane, const PageRegister& reg, bool failed) {
  Group& group = ftl.groups.edit(plane.group);
  failed ? program_failed(ftl, plane, group, reg.op, reg.page)
         : page_programmed(ftl, plane, group, reg.op, reg.page);
  retry_put_off_work(ftl, plane.group, group);
}

void collection_op_ended(Ftl& ftl, Plane& plane) {
  retry_put_off_work(ftl, plane.group, ftl.groups.edit(plane.group));
  if (!ftl.traits.untimed_gc) plane.gc_blocked_until = ftl.now;
  if (!ftl.traits.blocks_channel) return;
  const bool keeps_channel = is_collecting(plane) && !collection_yields(ftl, plane);
  keeps_channel ? start_collection_op(ftl, plane) : release_channel(ftl, plane.channel);
}

void suspend_answered(Ftl& ftl, Plane& plane, FlashStatus status) {
  if (status != FlashStatus::kOk) {
    plane.suspension.state = Pause::kRunning;
    plane.array_until = ftl.now;  // so that it is not asked again
    return;
  }
  if (plane.array != ArrayUse::kProgram) plane.gc_blocked_until = ftl.now;
  plane.suspension = {Pause::kPaused, plane.array, plane.suspension.reads,
                      array_remaining(ftl, plane)};
  plane.array = ArrayUse::kIdle;
  ++ftl.counters.suspensions;
}

void operation_ended(Ftl& ftl, Plane& plane, Channel& channel, const FlashDone& done) {
  PageRegister& reg = plane.reg[done.reg];
  const bool failed = done.status == FlashStatus::kFailed;
  const bool is_copy = plane.gc.checking && done.kind != FlashOpKind::kSuspend &&
                       task_of(reg.op) >= first_copy_task(ftl);
  if (is_copy && done.kind != FlashOpKind::kProgram) {
    return continue_checked_copy(ftl, plane, channel, done);
  }
  switch (is_copy ? FlashOpKind::kCopyback : done.kind) {
    case FlashOpKind::kSense:
      plane.array = ArrayUse::kIdle;
      if (failed) {
        mark_dead(ftl, plane.id);
        return read_ended(ftl, plane, channel, done);
      }
      reg.use = RegisterUse::kSensed;
      channel.sensed |= plane.channel_bit;
      break;
    case FlashOpKind::kUnload:
      channel.transferring = false;
      return read_ended(ftl, plane, channel, done);
    case FlashOpKind::kLoad:
      channel.transferring = false;
      reg.use = RegisterUse::kLoaded;
      break;
    case FlashOpKind::kProgram:
      plane.array = ArrayUse::kIdle;
      reg.use = RegisterUse::kFree;
      return program_ended(ftl, plane, reg, failed);
    case FlashOpKind::kCopyback:
      plane.array = ArrayUse::kIdle;
      reg.use = RegisterUse::kFree;
      plane.gc.checking = false;
      failed ? copy_failed(ftl, plane) : page_copied(ftl, plane);
      return collection_op_ended(ftl, plane);
    case FlashOpKind::kErase:
      plane.array = ArrayUse::kIdle;
      victim_erased(ftl, plane, failed);
      return collection_op_ended(ftl, plane);
    case FlashOpKind::kSuspend:
      return suspend_answered(ftl, plane, done.status);
    case FlashOpKind::kResume:
    case FlashOpKind::kUnloadSpare:
      break;
  }
}

bool may_have_work(const Plane& plane) {
  return !plane.host_reads.empty() || !plane.flush_reads.empty() || !plane.programs.empty() ||
         is_in_long_operation(plane) || plane.suspension.state == Pause::kPaused ||
         ((plane.short_of_space || plane.failing_blocks != 0) && !plane.gc.no_victim);
}

}  // namespace

bool on_flash_done(Ftl& ftl, const FlashDone& done) {
  Plane& plane = ftl.planes.edit(done.plane);
  Channel& channel = ftl.channels.edit(plane.channel);
  operation_ended(ftl, plane, channel, done);
  if (may_have_work(plane)) ftl.planes_to_schedule.mark(done.plane);
  if (!channel.transferring && (channel.sensed | channel.wanting) != 0)
    ftl.channels_to_schedule.mark(plane.channel);
  return done.kind == FlashOpKind::kErase;
}

}  // namespace ftl
}  // namespace omniflash
