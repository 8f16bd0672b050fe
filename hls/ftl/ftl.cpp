#include "hls/ftl/ftl.hpp"

#include "hls/common/memory.hpp"
#include "hls/ftl/channels.hpp"
#include "hls/ftl/checkpoint.hpp"
#include "hls/ftl/flash_events.hpp"
#include "hls/ftl/flush.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/jobs.hpp"
#include "hls/ftl/planes.hpp"
#include "hls/ftl/read.hpp"
#include "hls/ftl/recovery.hpp"
#include "hls/ftl/repair.hpp"
#include "hls/ftl/requests.hpp"
#include "hls/ftl/tasks.hpp"
#include "hls/ftl/window.hpp"
#include "hls/ftl/write.hpp"

namespace omniflash {
namespace ftl {
namespace {

void report_counters(Ftl& ftl, CardAddress address) {
  ftl.counters.buffered_pages = ftl.occupied_slots;
  ftl.counters.free_blocks = 0;
  for (std::uint32_t plane = 0; plane < ftl.striping.planes; ++plane) {
    ftl.counters.free_blocks += ftl.planes[plane].free_blocks;
  }
  store(ftl.tables.card, address, ftl.counters);
}

void accept(Ftl& ftl, FtlPorts& ports, const FtlRequest& incoming) {
  const std::uint32_t id = ftl.free_requests.take();
  ftl.requests[id] = {incoming, ftl.next_order++, 1, Status::kSuccess, 0, ftl.now};
  ++ftl.open_requests;
  if (incoming.kind == FtlRequestKind::kRead) {
    accept_read(ftl, ports, id);
  } else if (incoming.kind == FtlRequestKind::kCounters) {
    report_counters(ftl, incoming.data);
    settle_request(ftl, ports, id);
  } else if (incoming.kind == FtlRequestKind::kSetGcWindow) {
    ftl.requests[id].result = set_window(ftl, incoming.turns);
    settle_request(ftl, ports, id);
  } else {
    ftl.writes.push(static_cast<std::uint16_t>(id));
  }
}

void task_job_done(Ftl& ftl, const JobTag& tag, const KernelStatus& status) {
  if (is_for_host(ftl, tag.number)) {
    tag.purpose == JobFor::kRegeneration ? check_regenerated(ftl, tag.number, status.value)
                                         : check_copied(ftl, tag.number, status.value);
    if (status.code != KernelCode::kOk) {
      ftl.requests[ftl.tables.tasks[tag.number].owner].status = Status::kDataTransferError;
    }
  } else if (status.code != KernelCode::kOk) {
    // The task never ends, so its pages stay in the buffer and no wrong parity reaches flash.
    return turn_read_only(ftl, ReadOnly::kDataPathFault);
  } else if (tag.purpose == JobFor::kParity) {
    spare_of(ftl, op_of(tag.number, ftl.striping.data)).crc = status.value;
  }
  settle(ftl, tag.number);
}

void on_job_done(Ftl& ftl, FtlPorts& ports, const JobDone& done) {
  const JobTag tag = JobTag::unpack(done.tag);
  ftl.lane_descriptors -= tag.descriptors;
  if (tag.purpose == JobFor::kSlot) return slot_filled(ftl, ports, tag.number, done.status);
  if (tag.purpose == JobFor::kRepair) return repair_copied(ftl, tag.number, done.status);
  if (tag.purpose == JobFor::kCheckpoint)
    return checkpoint_built(ftl, PlaneId(tag.number), done.status);
  task_job_done(ftl, tag, done.status);
}

void take_inputs(Ftl& ftl, FtlPorts& ports) {
  FlashDone flash;
  if (ports.flash.done.read_nb(flash)) on_flash_done(ftl, ports, flash);
  JobDone job;
  if (ports.lane.done.read_nb(job)) on_job_done(ftl, ports, job);
  FtlRequest request;
  if (ports.dispatch.requests.read_nb(request)) accept(ftl, ports, request);
}

bool can_advance_task(const Ftl& ftl) { return !ftl.ready_tasks.empty() && lane_has_room(ftl); }

void advance_task(Ftl& ftl, FtlPorts& ports) {
  const std::uint32_t task = pop_ready(ftl);
  if (is_for_host(ftl, task)) return advance_read(ftl, ports, task);
  task == repair_task(ftl) ? advance_repair(ftl, ports) : advance_flush(ftl, ports, task);
}

// Planes first, so that a channel sees all who want it. What they stir up waits for the next step.
void issue_flash_ops(Ftl& ftl, FtlPorts& ports) {
  for (std::uint32_t i = 0; i < kMaxPlanes && !ftl.planes_to_schedule.empty(); ++i) {
    schedule_plane(ftl, ports, PlaneId(ftl.planes_to_schedule.take()));
  }
  for (std::uint32_t i = 0; i < kMaxChannels && !ftl.channels_to_schedule.empty(); ++i) {
    schedule_channel(ftl, ports, ftl.channels_to_schedule.take());
  }
}

}  // namespace

void start(Ftl& ftl, const Config& config, const Layout& layout, const Tables& tables) {
  ftl.config = config;
  ftl.striping = Striping(config);
  ftl.traits = traits_of(config.policy);
  ftl.at = layout;
  ftl.tables = tables;
  ftl.pages_per_plane = config.blocks_per_plane * config.pages_per_block;
  const std::uint32_t tasks = task_count(ftl.striping);
  ftl.read_tasks = {0, tasks / 2};
  const std::uint32_t lenders = config.rated_erases != 0 ? 2 : config.upkeep ? 1 : 0;
  ftl.flush_tasks = {tasks / 2, tasks - 1 - lenders * ftl.striping.groups};
  ftl.free_slots = ftl.free_stripes = {0, config.buffer_pages};
  for (std::uint32_t number = 0; number < ftl.striping.planes; ++number) {
    ftl.planes[number].channel = number % config.channels;
    ftl.planes[number].channel_bit = bit(number / config.channels);
    ftl.planes[number].group = number / ftl.striping.width;
    ftl.planes[number].spare_pages = spare_pages_per_plane(config);
    ftl.groups[number].spare_pages = spare_pages_per_plane(config);
  }
}

Nanos step(Ftl& ftl, Nanos now, FtlPorts& ports) {
  if (ftl.pace.step_ns == 0 || now - ftl.now < ftl.pace.step_ns) ftl.pace.step_ns = now - ftl.now;
  ftl.now = now;
  if (ftl.mode != Mode::kServing) {
    step_recovery(ftl, ports);
    return ftl.mode == Mode::kServing ? now : kNever;
  }
  take_inputs(ftl, ports);
  if (can_start_read(ftl)) start_read(ftl, ports);
  if (next_repair_step(ftl) <= now) step_repair(ftl, ports);
  if (can_start_checkpoint(ftl)) start_checkpoint(ftl, ports);
  if (can_start_write(ftl)) start_write(ftl, ports);
  if (can_start_flush(ftl)) start_flush(ftl);
  if (can_advance_task(ftl)) advance_task(ftl, ports);
  if (ftl.retry_at <= now) retry_due_groups(ftl);
  if (ftl.window.wake_at <= now) wake_waiting_planes(ftl);
  issue_flash_ops(ftl, ports);
  const bool more = can_start_read(ftl) || can_start_write(ftl) || can_start_flush(ftl) ||
                    can_advance_task(ftl) || can_start_checkpoint(ftl) ||
                    !ftl.planes_to_schedule.empty() || !ftl.channels_to_schedule.empty();
  if (more) return now;
  const Nanos repair_at = next_repair_step(ftl);
  return earlier(repair_at, earlier(ftl.retry_at, ftl.window.wake_at));
}

}  // namespace ftl
}  // namespace omniflash
