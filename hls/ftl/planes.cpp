#include "hls/ftl/planes.hpp"

#include "hls/ftl/flush.hpp"
#include "hls/ftl/gc.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/tasks.hpp"
#include "hls/ftl/victims.hpp"
#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kGroupsRetriedPerStep = 8;

std::uint32_t find_register(const Plane& plane, RegisterUse use) {
  if (plane.reg[0].use == use) return 0;
  return plane.reg[1].use == use ? 1 : kNone;
}

bool holds_unprogrammed_page(const Plane& plane) {
  return plane.gc.checking || find_register(plane, RegisterUse::kLoading) != kNone ||
         find_register(plane, RegisterUse::kLoaded) != kNone;
}

bool writes_starved(const Ftl& ftl, const Plane& plane) {
  return ftl.writers_stalled && plane.overtaken >= kReadsBeforeStarvedWrite;
}

void issue(Ftl& ftl, FlashOpKind kind, const Plane& plane, std::uint32_t reg, PhysicalPage page) {
  ftl.flash.ops.push({kind, static_cast<std::uint8_t>(reg), false, on_wire(plane.id), raw(page)});
}

void note_flush_work(Ftl& ftl, Plane& plane) {
  plane.overtaken = 0;
  if (plane.owed_flush_ops == 0) return;
  if (--plane.owed_flush_ops == 0) schedule_group(ftl, plane.group);
}

// The page is lost, or else was trimmed meanwhile, which cannot happen under a flush.
void skip_unmapped_page(Ftl& ftl, const Plane& plane, std::uint32_t op) {
  Task& task = ftl.tasks.edit(task_of(op));
  if ((ftl.open_stripes[task.open].mapped() & bit(position_of(op))) != 0) {
    task.bad |= bit(position_of(op));
  } else {
    task.stale = true;
  }
  if (is_for_host(ftl, task_of(op))) --ftl.channels.edit(plane.channel).host_reads;
  ftl.channels_to_schedule.mark(plane.channel);
  ftl.planes_to_schedule.mark(raw(plane.id));
  settle(ftl, task_of(op), task);
}

// The page is looked up only now, since GC may have moved it while the read waited.
void start_sense(Ftl& ftl, Plane& plane, std::uint32_t reg, bool for_host) {
  const std::uint32_t op =
      for_host ? pop_op(ftl, plane.host_reads) : pop_op(ftl, plane.flush_reads);
  const Task& task = ftl.tasks[task_of(op)];
  const PhysicalPage page = look_up(ftl, task, position_of(op));
  if (!for_host) note_flush_work(ftl, plane);
  if (page == kUnmapped) return skip_unmapped_page(ftl, plane, op);
  if (for_host && ftl.writers_stalled) ++plane.overtaken;
  plane.reg[reg] = {RegisterUse::kSensing,      for_host, op, page, task.order,
                    landing_page(ftl, task, op)};
  occupy_array(ftl, plane, ArrayUse::kSense, sense_time(ftl, page));
  issue(ftl, FlashOpKind::kSense, plane, reg, page);
}

bool lets_read_in(const Ftl& ftl, const Plane& plane) {
  return !plane.host_reads.empty() && plane.suspension.reads < kReadsPerSuspension &&
         !writes_starved(ftl, plane);
}

// An operation that is only staged is asked about again once it is issued.
void suspend_for_read(Ftl& ftl, Plane& plane) {
  if (!can_suspend(ftl, plane) || !lets_read_in(ftl, plane) || plane.awaited != 0) return;
  if (array_remaining(ftl, plane) <= ftl.config.timing.suspend_ns) return;
  if (find_register(plane, RegisterUse::kFree) == kNone) return;
  plane.suspension.state = Pause::kRequested;
  issue(ftl, FlashOpKind::kSuspend, plane, 0, PhysicalPage{});
}

void serve_while_paused(Ftl& ftl, Plane& plane) {
  if (lets_read_in(ftl, plane)) {
    const std::uint32_t reg = usable_register(ftl, plane);
    if (reg == kNone) return;
    ++plane.suspension.reads;
    return start_sense(ftl, plane, reg, true);
  }
  plane.suspension.state = Pause::kRunning;
  occupy_array(ftl, plane, plane.suspension.paused, plane.suspension.remaining);
  issue(ftl, FlashOpKind::kResume, plane, 0, PhysicalPage{});
}

void put_off(Ftl& ftl, const Plane& plane, Nanos retry_in) {
  Group& group = ftl.groups.edit(plane.group);
  group.putting_off |= plane.group_bit;
  if (retry_in == kNever) return;
  group.retry_at = earlier(group.retry_at, ftl.now + retry_in);
  ftl.retry_at = earlier(ftl.retry_at, group.retry_at);
}

// Collections that take no time still take the controller's steps, and no read waits for those.
Work choose_work(Ftl& ftl, const Plane& plane) {
  const bool collecting = is_collecting(plane);
  const bool yields = collection_yields(ftl, plane) || ftl.traits.untimed_gc;
  if (collecting && !yields) return Work::kCollect;
  const Work read = plane.host_reads.empty() ? Work::kNothing : Work::kHostRead;
  if (plane.gc.phase == GcPhase::kSearch) return read;
  PlaneView view;
  view.host_read = !plane.host_reads.empty();
  view.flush_read = !plane.flush_reads.empty();
  view.program = !plane.programs.empty() && has_room_for_host(plane) && !is_read_only(ftl);
  view.collect = collecting || may_start_collection(ftl, plane);
  if (!view.flush_read && !view.program && !view.collect) return read;
  view.collecting = collecting;
  view.forced = is_forced(ftl, plane);
  view.flush_is_owed = plane.owed_flush_ops != 0;
  view.writes_starved = writes_starved(ftl, plane);
  view.can_suspend = ftl.config.suspend;
  const Group& group = ftl.groups[plane.group];
  view.just_collected = plane.just_collected;
  view.long_remaining = later(group.long_until, ftl.now) - ftl.now;
  view.timing = ftl.config.timing;
  view.waiting_programs = group.waiting_programs;
  view.space = {plane.free_blocks, ftl.config.gc_below_blocks};
  view.load = view_load(ftl);
  const Decision decision = next_work(ftl.config.policy, view);
  if (decision.work == Work::kNothing) put_off(ftl, plane, decision.retry_in);
  return decision.work;
}

// With two registers the next page can cross the channel during a program. Where reads can suspend
// that program, the register is kept for them.
bool can_load_ahead(const Ftl& ftl, const Plane& plane) {
  return plane.array == ArrayUse::kProgram && ftl.config.registers == 2 && !ftl.config.suspend;
}

void want_channel(Ftl& ftl, const Plane& plane) {
  ftl.channels.edit(plane.channel).wanting |= plane.channel_bit;
  ftl.channels_to_schedule.mark(plane.channel);
}

void schedule_idle_array(Ftl& ftl, Plane& plane) {
  const std::uint32_t reg = usable_register(ftl, plane);
  if (holds_unprogrammed_page(plane)) {
    const bool read_first =
        reg != kNone && !plane.host_reads.empty() && !writes_starved(ftl, plane);
    if (read_first) return start_sense(ftl, plane, reg, true);
    const std::uint32_t loaded = find_register(plane, RegisterUse::kLoaded);
    if (loaded != kNone && plane.awaited == 0) start_program(ftl, plane, loaded);
    return;
  }
  if (reg == kNone) return;
  const Work work = choose_work(ftl, plane);
  if (work == Work::kHostRead || work == Work::kFlushRead) {
    start_sense(ftl, plane, reg, work == Work::kHostRead);
  } else if (work == Work::kCollect && !ftl.traits.blocks_channel) {
    collect(ftl, plane);
  } else if (work != Work::kNothing) {
    want_channel(ftl, plane);
  }
}

}  // namespace

// NAND with one register has a second only to serve reads while a program is suspended.
std::uint32_t usable_register(const Ftl& ftl, const Plane& plane) {
  if (ftl.config.registers == 2 || plane.suspension.state == Pause::kPaused) {
    return find_register(plane, RegisterUse::kFree);
  }
  const bool both_free =
      plane.reg[0].use == RegisterUse::kFree && plane.reg[1].use == RegisterUse::kFree;
  return both_free ? 0 : kNone;
}

void start_program(Ftl& ftl, Plane& plane, std::uint32_t reg) {
  plane.reg[reg].use = RegisterUse::kProgramming;
  plane.suspension.reads = 0;
  occupy_array(ftl, plane, ArrayUse::kProgram, program_time(ftl, plane.reg[reg].page));
  issue(ftl, FlashOpKind::kProgram, plane, reg, plane.reg[reg].page);
}

bool schedule_plane(Ftl& ftl, Plane& plane) {
  if (plane.gc.owners == OwnersAre::kArrived) {
    start_collection_op(ftl, plane);
    return true;
  }
  const bool is_held = ftl.traits.blocks_channel && ftl.channels[plane.channel].held_by_gc;
  if (is_held || plane.suspension.state == Pause::kRequested) return false;
  const bool was_idle = plane.array == ArrayUse::kIdle;
  if (was_idle && plane.suspension.state == Pause::kPaused) {
    serve_while_paused(ftl, plane);
    return false;
  }
  if (was_idle) schedule_idle_array(ftl, plane);
  if (plane.array != ArrayUse::kIdle && plane.array != ArrayUse::kSense) {
    suspend_for_read(ftl, plane);
    if (can_load_ahead(ftl, plane) && !plane.programs.empty()) want_channel(ftl, plane);
  }
  return was_idle && (plane.short_of_space || is_collecting(plane));
}

void take_awaited(Ftl& ftl, Plane& plane) {
  if (--plane.awaited != 0) return;
  if (plane.array == ArrayUse::kCopyback || plane.array == ArrayUse::kErase) {
    issue_staged_op(ftl, plane);
  } else if (find_register(plane, RegisterUse::kLoaded) != kNone) {
    ftl.planes_to_schedule.mark(raw(plane.id));
  }
}

void retry_due_groups(Ftl& ftl) {
  const std::uint32_t first = ftl.next_retry;
  if (first == 0) ftl.retry_at = kNever;
  for (const auto turn : upto<kGroupsRetriedPerStep>(ftl.striping.groups - first)) {
    Group& group = ftl.groups.edit(first + turn);
    if (group.retry_at <= ftl.now) retry_put_off_work(ftl, first + turn, group);
    ftl.retry_at = earlier(ftl.retry_at, group.retry_at);
  }
  const std::uint32_t next = first + kGroupsRetriedPerStep;
  ftl.next_retry = next < ftl.striping.groups ? next : 0;
}

Work channel_work(Ftl& ftl, const Plane& plane) {
  const bool idle = plane.array == ArrayUse::kIdle;
  if ((!idle && !can_load_ahead(ftl, plane)) || plane.suspension.state != Pause::kRunning ||
      holds_unprogrammed_page(plane) || usable_register(ftl, plane) == kNone) {
    return Work::kNothing;
  }
  const Work work = choose_work(ftl, plane);
  const bool collects = work == Work::kCollect && idle && ftl.traits.blocks_channel;
  return collects || work == Work::kProgram ? work : Work::kNothing;
}

// The page's claim reaches card memory while the page crosses the channel.
void start_load(Ftl& ftl, Plane& plane) {
  const std::uint32_t reg = usable_register(ftl, plane);
  const std::uint32_t op = pop_op(ftl, plane.programs);
  const PhysicalPage page = claim_page(ftl, plane, Writer::kHost);
  plane.reg[reg] = {RegisterUse::kLoading, false, op, page};
  Group& group = ftl.groups.edit(plane.group);
  --group.waiting_programs;
  note_flush_work(ftl, plane);
  note_long_operation(ftl, plane, group, ftl.config.timing.transfer_ns + program_time(ftl, page),
                      false);
  ftl.flash.ops.push({FlashOpKind::kLoad, static_cast<std::uint8_t>(reg), false, on_wire(plane.id),
                      0, 0, program_source(ftl, op), spare_address(ftl, op)});
}

void collect(Ftl& ftl, Plane& plane) {
  is_collecting(plane) ? start_collection_op(ftl, plane) : begin_search(ftl, plane);
}

}  // namespace ftl
}  // namespace omniflash
