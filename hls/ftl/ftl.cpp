#include "hls/ftl/ftl.hpp"

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/channels.hpp"
#include "hls/ftl/checkpoint.hpp"
#include "hls/ftl/deadline.hpp"
#include "hls/ftl/flash_events.hpp"
#include "hls/ftl/flush.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/parity.hpp"
#include "hls/ftl/planes.hpp"
#include "hls/ftl/read.hpp"
#include "hls/ftl/recovery.hpp"
#include "hls/ftl/repair.hpp"
#include "hls/ftl/requests.hpp"
#include "hls/ftl/responses.hpp"
#include "hls/ftl/victims.hpp"
#include "hls/ftl/window.hpp"
#include "hls/ftl/write.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kResponsesPerStep = 2;
constexpr std::uint32_t kPlanesPerStep = 3;

void accept(Ftl& ftl, const FtlRequest& incoming) {
  const std::uint32_t id = ftl.free_requests.take();
  Request& request = ftl.requests.replace(id);
  request = {incoming, ftl.next_order++, 1, Status::kSuccess, 0, ftl.now};
  ++ftl.open_requests;
  if (incoming.kind == FtlRequestKind::kRead) {
    accept_read(ftl, id, incoming);
  } else if (incoming.kind == FtlRequestKind::kCounters) {
    store_counters(ftl, incoming.data);
    settle_request(ftl, id, request);
  } else if (incoming.kind == FtlRequestKind::kSetGcWindow) {
    request.result = set_window(ftl, incoming.turns);
    reply(ftl, id, request);
  } else {
    ftl.writes.push(static_cast<std::uint16_t>(id));
  }
}

void task_job_done(Ftl& ftl, const JobTag& tag, const KernelStatus& status) {
  Task& task = ftl.tasks.edit(tag.number);
  if (is_for_host(ftl, tag.number)) {
    if (tag.purpose == JobFor::kRegeneration) {
      task.made_crc = status.value;
    } else {
      task.ram_crcs -= status.value;
    }
    if (status.code != KernelCode::kOk) {
      ftl.requests.edit(task.owner).status = Status::kDataTransferError;
    }
    return settle_read(ftl, tag.number, task);
  }
  // The task never ends, so its pages stay in the buffer and no wrong parity reaches flash.
  if (status.code != KernelCode::kOk) return turn_read_only(ftl, ReadOnly::kDataPathFault);
  tag.purpose == JobFor::kParity ? parity_made(ftl, tag.number, task, status.value)
                                 : settle(ftl, tag.number, task);
}

void on_job_done(Ftl& ftl, const JobDone& done) {
  const JobTag tag = JobTag::unpack(done.tag);
  ftl.lane_descriptors -= tag.descriptors;
  if (tag.purpose == JobFor::kSlot) return slot_filled(ftl, tag.number, done.status);
  if (tag.purpose == JobFor::kRepair) return repair_copied(ftl, tag.number, done.status);
  if (tag.purpose == JobFor::kCheckpoint)
    return checkpoint_built(ftl, ftl.planes.edit(tag.number), done.status);
  task_job_done(ftl, tag, done.status);
}

// The controller's own kinds of work. A step does a slice of one, and they take turns.
enum class Chore : std::uint8_t {
  kBeginTask,
  kAdvanceRead,
  kCommit,
  kAdvanceOwnTask,
  kWrite,
  kFlush,
  kSearch,
  kJudge,
  kCheckpoint,
  kRepair,
  kRetry,
  kWindow,
};

constexpr std::uint32_t chore_if(bool is_due, Chore chore) { return is_due ? bit(raw(chore)) : 0; }

// A repair that wants a slot has the next one. A flush starts only while the lane has room, or
// hundreds would queue for it at once, ahead of any read that opens its stripe later.
std::uint32_t chores_due(const Ftl& ftl) {
  const bool lane = lane_has_room(ftl);
  const bool repairs = next_repair_step(ftl) <= ftl.now;
  const bool repair_takes_slot = repairs && ftl.repair.phase == RepairPhase::kWantsSlot;
  return chore_if(lane && !ftl.opened.empty(), Chore::kBeginTask) |
         chore_if(lane && !ftl.ready_reads.empty(), Chore::kAdvanceRead) |
         chore_if(can_commit(ftl), Chore::kCommit) |
         chore_if(lane && !ftl.ready_own.empty(), Chore::kAdvanceOwnTask) |
         chore_if(can_start_write(ftl) && !repair_takes_slot, Chore::kWrite) |
         chore_if(lane && can_start_flush(ftl), Chore::kFlush) |
         chore_if(!ftl.search.planes.empty(), Chore::kSearch) |
         chore_if(can_judge(ftl), Chore::kJudge) |
         chore_if(can_continue_checkpoint(ftl), Chore::kCheckpoint) |
         chore_if(repairs, Chore::kRepair) | chore_if(a_retry_is_due(ftl), Chore::kRetry) |
         chore_if(window_has_opened(ftl), Chore::kWindow);
}

bool begin_opened_task(Ftl& ftl) {
  const std::uint32_t id = ftl.opened.pop(ftl.task_links);
  if (is_for_host(ftl, id)) return begin_read(ftl, id);
  if (id == trim_task(ftl)) {
    ftl.trim.parked = false;
  } else if (id == repair_task(ftl)) {
    read_for_repair(ftl, ftl.tasks.edit(id));
  } else {
    begin_flush(ftl, id);
  }
  return true;
}

void advance_own_task(Ftl& ftl) {
  const std::uint32_t id = ftl.ready_own.pop(ftl.task_links);
  Task& task = ftl.tasks.edit(id);
  id == repair_task(ftl) ? advance_repair(ftl, task) : advance_flush(ftl, id, task);
}

// Returns whether that took long.
bool do_chore(Ftl& ftl, std::uint32_t due) {
  const std::uint32_t after = due & ~first_members(ftl.last_chore + 1);
  ftl.last_chore = lowest(after != 0 ? after : due);
  switch (static_cast<Chore>(ftl.last_chore)) {
    case Chore::kBeginTask:
      return begin_opened_task(ftl);
    case Chore::kAdvanceRead:
      return advance_read(ftl, ftl.ready_reads.pop(ftl.task_links));
    case Chore::kCommit:
      commit(ftl);
      break;
    case Chore::kAdvanceOwnTask:
      advance_own_task(ftl);
      return false;
    case Chore::kWrite:
      return start_write(ftl);
    case Chore::kFlush:
      start_flush(ftl);
      break;
    case Chore::kSearch:
      continue_search(ftl);
      break;
    case Chore::kJudge:
      continue_judging(ftl);
      break;
    case Chore::kCheckpoint:
      continue_checkpoint(ftl);
      break;
    case Chore::kRepair:
      step_repair(ftl);
      break;
    case Chore::kRetry:
      retry_due_groups(ftl);
      break;
    case Chore::kWindow:
      wake_waiting_planes(ftl);
      break;
  }
  return true;
}

bool has_flash_work(const Ftl& ftl) {
  return !ftl.planes_to_schedule.empty() || !ftl.channels_to_schedule.empty();
}

// Planes first, so that a channel sees those who want it.
void issue_flash_ops(Ftl& ftl) {
  for (const Turn turn : upto<kPlanesPerStep>(ftl.planes_to_schedule.size())) {
    if (schedule_plane(ftl, ftl.planes.edit(ftl.planes_to_schedule.take()))) break;
  }
  if (!ftl.channels_to_schedule.empty()) schedule_channel(ftl, ftl.channels_to_schedule.take());
}

// To keep steps short, a long chore and the flash queues each leave the rest of a step to itself.
void serve(Ftl& ftl) {
  bool is_long = !ftl.flash.done.empty() && on_flash_done(ftl, ftl.flash.done.pop());
  if (!ftl.lane.done.empty()) on_job_done(ftl, ftl.lane.done.pop());
  if (!ftl.dispatch.requests.empty()) accept(ftl, ftl.dispatch.requests.pop());
  if (can_start_read(ftl)) start_read(ftl);
  ftl.writers_stalled =
      !ftl.writes.empty() && ftl.occupied_slots == ftl.config.buffer_pages && !is_read_only(ftl);
  const std::uint32_t due = is_long || ftl.flash_goes_first ? 0 : chores_due(ftl);
  if (due != 0) is_long = do_chore(ftl, due);
  ftl.flash_goes_first = is_long && has_flash_work(ftl);
  if (!is_long) issue_flash_ops(ftl);
  reclaim_slots(ftl);
}

Nanos next_work_at(const Ftl& ftl) {
  if (has_flash_work(ftl) || can_start_read(ftl) || chores_due(ftl) != 0) return ftl.now;
  return earlier(next_repair_step(ftl), earlier(ftl.retry_at, ftl.window.wake_at));
}

void fit_rams(Ftl& ftl) {
  const Sizes& sizes = ftl.sizes;
  ftl.tasks.fit(sizes.tasks);
  ftl.task_links.fit(sizes.tasks);
  ftl.page_ops.fit(sizes.tasks * ftl.striping.width);
  ftl.op_links.fit(sizes.tasks * ftl.striping.width);
  ftl.open_stripes.fit(sizes.tasks);
  ftl.open_links.fit(sizes.tasks);
  ftl.open_buckets.fit(kOpenBuckets);
  ftl.map_lines.fit(sizes.lines);
  ftl.stamp_lines.fit(sizes.lines);
  ftl.slots.fit(sizes.slots);
  ftl.slot_links.fit(sizes.slots);
  ftl.stripes.fit(sizes.slots);
  ftl.stripe_links.fit(sizes.slots);
  ftl.buckets.fit(sizes.buckets);
  ftl.dirty_slots.fit(sizes.positions);
  ftl.blocks.fit(sizes.blocks);
}

void number_planes(Ftl& ftl) {
  const Divisor by_channels(ftl.config.channels);
  const std::int64_t spare_pages = spare_pages_per_plane(ftl.config);
  for (const auto number : upto<kMaxPlanes>(ftl.striping.planes)) {
    const Division on_channel = by_channels.split(number);
    const Division in_group = ftl.striping.by_width.split(number);
    Plane& plane = ftl.planes.edit(number);
    plane.id = PlaneId(number);
    plane.channel = on_channel.remainder;
    plane.channel_bit = bit(on_channel.quotient);
    plane.group = in_group.quotient;
    plane.group_bit = bit(in_group.remainder);
    plane.spare_pages = spare_pages;
    ftl.groups.edit(plane.group).spare_pages = spare_pages;
  }
}

}  // namespace

void start(Ftl& ftl, const Config& config, const Layout& layout) {
  ftl.config = config;
  ftl.striping = Striping(config);
  ftl.traits = traits_of(config.policy);
  ftl.at = layout;
  ftl.sizes = sizes_for(config);
  ftl.pages_per_plane = config.blocks_per_plane * config.pages_per_block;
  ftl.stripe_lines = lines_per_stripe(ftl.striping.width);
  ftl.by_block = Divisor(config.pages_per_block);
  ftl.by_sections = Divisor(sections_per_block(config));
  const std::uint32_t tasks = ftl.sizes.tasks;
  const std::uint32_t lenders = config.rated_erases != 0 ? 2 : config.upkeep ? 1 : 0;
  ftl.read_tasks = {0, tasks / 2};
  ftl.flush_tasks = {tasks / 2, tasks - 2 - lenders * ftl.striping.groups};
  ftl.free_open = {0, tasks};
  ftl.free_stripes = {0, config.buffer_pages};
  fit_rams(ftl);
  number_planes(ftl);
}

OMNIFLASH_ONE_PIECE Nanos step(Ftl& ftl, Nanos now) {
  count_clocks(kStepFloorClocks);
  ftl.now = now;
  if (!ftl.memory.has_room()) return now;
  const bool was_recovering = ftl.mode == Mode::kRecovering;
  for (const Turn turn : upto<kResponsesPerStep>(ftl.memory.responses.size())) {
    on_memory_response(ftl, ftl.memory.take_response());
  }
  if (ftl.memory.is_saturated()) return kNever;
  if (ftl.mode == Mode::kRecovering) return step_recovery(ftl) ? now : kNever;
  if (was_recovering) return now;
  serve(ftl);
  store_header(ftl);
  return next_work_at(ftl);
}

}  // namespace ftl
}  // namespace omniflash
