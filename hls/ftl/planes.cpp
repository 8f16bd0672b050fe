#include "hls/ftl/planes.hpp"

#include "hls/ftl/checked_copy.hpp"
#include "hls/ftl/flush.hpp"
#include "hls/ftl/gc.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/tasks.hpp"
#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {
namespace {

std::uint32_t find_register(const Plane& plane, RegisterUse use) {
  if (plane.reg[0].use == use) return 0;
  return plane.reg[1].use == use ? 1 : kNone;
}

// NAND with one register has a second only to serve reads while a program is suspended.
std::uint32_t usable_register(const Ftl& ftl, const Plane& plane) {
  if (ftl.config.registers == 2 || plane.suspension.state == Pause::kPaused) {
    return find_register(plane, RegisterUse::kFree);
  }
  const bool both_free =
      plane.reg[0].use == RegisterUse::kFree && plane.reg[1].use == RegisterUse::kFree;
  return both_free ? 0 : kNone;
}

bool holds_unprogrammed_page(const Plane& plane) {
  return plane.gc.checking || find_register(plane, RegisterUse::kLoading) != kNone ||
         find_register(plane, RegisterUse::kLoaded) != kNone;
}

bool writes_starved(const Ftl& ftl, const Plane& plane) {
  return ftl.writers_stalled && plane.overtaken >= kReadsBeforeStarvedWrite;
}

void issue(FtlPorts& ports, FlashOpKind kind, PlaneId plane, std::uint32_t reg, PhysicalPage page) {
  ports.flash.ops.write({kind, static_cast<std::uint8_t>(reg), false,
                         static_cast<std::uint16_t>(raw(plane)), raw(page)});
}

void occupy_array(Ftl& ftl, Plane& plane, ArrayUse use, Nanos duration) {
  plane.array = use;
  plane.array_until = ftl.now + duration;
}

void note_flush_work(Ftl& ftl, Plane& plane) {
  plane.overtaken = 0;
  if (plane.owed_flush_ops == 0) return;
  if (--plane.owed_flush_ops == 0) schedule_group(ftl, plane.group);
}

// The page is looked up only now, since GC may have moved it while the read waited.
void start_sense(Ftl& ftl, FtlPorts& ports, PlaneId id, std::uint32_t reg, bool for_host) {
  Plane& plane = ftl.plane(id);
  const std::uint32_t op = pop_op(ftl, for_host ? plane.host_reads : plane.flush_reads);
  Task& task = ftl.tables.tasks[task_of(op)];
  const MemberId member = ftl.striping.member(task.place.stripe, position_of(op));
  const PhysicalPage page = look_up(ftl, member);
  if (!for_host) note_flush_work(ftl, plane);
  if (page == kUnmapped) {
    // Lost, or else trimmed meanwhile, which cannot happen under a flush.
    if (is_mapped(ftl, member)) {
      task.bad |= bit(position_of(op));
    } else {
      task.stale = true;
    }
    if (for_host) --ftl.channels[plane.channel].host_reads;
    ftl.channels_to_schedule.mark(plane.channel);
    ftl.planes_to_schedule.mark(raw(id));
    return settle(ftl, task_of(op));
  }
  if (for_host && ftl.writers_stalled) ++plane.overtaken;
  plane.reg[reg] = {RegisterUse::kSensing, for_host, op, page, task.order};
  occupy_array(ftl, plane, ArrayUse::kSense, sense_time(ftl, page));
  issue(ports, FlashOpKind::kSense, id, reg, page);
}

bool lets_read_in(const Ftl& ftl, const Plane& plane) {
  return !plane.host_reads.empty() && plane.suspension.reads < kReadsPerSuspension &&
         !writes_starved(ftl, plane);
}

void suspend_for_read(Ftl& ftl, FtlPorts& ports, PlaneId id) {
  Plane& plane = ftl.plane(id);
  if (!can_suspend(ftl, plane) || !lets_read_in(ftl, plane)) return;
  if (array_remaining(ftl, plane) <= ftl.config.timing.suspend_ns) return;
  if (find_register(plane, RegisterUse::kFree) == kNone) return;
  plane.suspension.state = Pause::kRequested;
  issue(ports, FlashOpKind::kSuspend, id, 0, PhysicalPage{});
}

void serve_while_paused(Ftl& ftl, FtlPorts& ports, PlaneId id) {
  Plane& plane = ftl.plane(id);
  if (lets_read_in(ftl, plane)) {
    const std::uint32_t reg = usable_register(ftl, plane);
    if (reg == kNone) return;
    ++plane.suspension.reads;
    return start_sense(ftl, ports, id, reg, true);
  }
  plane.suspension.state = Pause::kRunning;
  occupy_array(ftl, plane, plane.suspension.paused, plane.suspension.remaining);
  issue(ports, FlashOpKind::kResume, id, 0, PhysicalPage{});
}

void put_off(Ftl& ftl, PlaneId id, Nanos retry_in) {
  const std::uint32_t number = ftl.plane(id).group;
  Group& group = ftl.groups[number];
  group.putting_off |= bit(raw(id) - number * ftl.striping.width);
  if (retry_in == kNever) return;
  const Nanos due = ftl.now + retry_in;
  if (due < group.retry_at) group.retry_at = due;
  if (due < ftl.retry_at) ftl.retry_at = due;
}

void note_long_operation(Ftl& ftl, Plane& plane, Nanos duration, bool collects) {
  Group& group = ftl.groups[plane.group];
  if (ftl.now + duration > group.long_until) group.long_until = ftl.now + duration;
  plane.just_collected = collects;
}

Work choose_work(Ftl& ftl, PlaneId id) {
  const Plane& plane = ftl.plane(id);
  const bool collecting = is_collecting(plane);
  const bool holds_channel = ftl.traits.blocks_channel && ftl.channels[plane.channel].held_by_gc;
  if (collecting && (holds_channel || !collection_yields(ftl, plane))) return Work::kCollect;
  PlaneView view;
  view.host_read = !plane.host_reads.empty();
  view.flush_read = !plane.flush_reads.empty();
  view.program = !plane.programs.empty() && has_room_for_host(plane) && !is_read_only(ftl);
  view.collect = collecting || may_start_collection(ftl, id);
  if (!view.flush_read && !view.program && !view.collect) {
    return view.host_read ? Work::kHostRead : Work::kNothing;
  }
  view.collecting = collecting;
  view.forced = is_forced(ftl, plane);
  view.flush_is_owed = plane.owed_flush_ops != 0;
  view.writes_starved = writes_starved(ftl, plane);
  view.can_suspend = ftl.config.suspend;
  const Group& group = ftl.groups[plane.group];
  view.just_collected = plane.just_collected;
  view.long_remaining = group.long_until > ftl.now ? group.long_until - ftl.now : 0;
  view.timing = ftl.config.timing;
  view.waiting_programs = group.waiting_programs;
  view.space = {plane.free_blocks, ftl.config.gc_below_blocks};
  view.load = view_load(ftl);
  const Decision decision = next_work(ftl.config.policy, view);
  if (decision.work == Work::kNothing) put_off(ftl, id, decision.retry_in);
  return decision.work;
}

// With two registers the next page can cross the channel during a program. Where reads can suspend
// that program, the register is kept for them.
bool can_load_ahead(const Ftl& ftl, const Plane& plane) {
  return plane.array == ArrayUse::kProgram && ftl.config.registers == 2 && !ftl.config.suspend;
}

void want_channel(Ftl& ftl, const Plane& plane) {
  ftl.channels[plane.channel].wanting |= plane.channel_bit;
  ftl.channels_to_schedule.mark(plane.channel);
}

void schedule_idle_array(Ftl& ftl, FtlPorts& ports, PlaneId id) {
  Plane& plane = ftl.plane(id);
  const std::uint32_t reg = usable_register(ftl, plane);
  if (holds_unprogrammed_page(plane)) {
    const bool read_first =
        reg != kNone && !plane.host_reads.empty() && !writes_starved(ftl, plane);
    if (read_first) return start_sense(ftl, ports, id, reg, true);
    const std::uint32_t loaded = find_register(plane, RegisterUse::kLoaded);
    if (loaded != kNone) start_program(ftl, ports, id, loaded);
    return;
  }
  if (reg == kNone) return;
  const Work work = choose_work(ftl, id);
  if (work == Work::kHostRead || work == Work::kFlushRead) {
    start_sense(ftl, ports, id, reg, work == Work::kHostRead);
  } else if (work == Work::kCollect && !ftl.traits.blocks_channel) {
    start_collection_op(ftl, ports, id);
  } else if (work != Work::kNothing) {
    want_channel(ftl, plane);
  }
}

}  // namespace

void start_program(Ftl& ftl, FtlPorts& ports, PlaneId id, std::uint32_t reg) {
  Plane& plane = ftl.plane(id);
  plane.reg[reg].use = RegisterUse::kProgramming;
  plane.suspension.reads = 0;
  occupy_array(ftl, plane, ArrayUse::kProgram, program_time(ftl, plane.reg[reg].page));
  issue(ports, FlashOpKind::kProgram, id, reg, plane.reg[reg].page);
}

void schedule_plane(Ftl& ftl, FtlPorts& ports, PlaneId id) {
  Plane& plane = ftl.plane(id);
  if (ftl.channels[plane.channel].held_by_gc || plane.suspension.state == Pause::kRequested) return;
  if (plane.array == ArrayUse::kIdle) {
    if (plane.suspension.state == Pause::kPaused) return serve_while_paused(ftl, ports, id);
    schedule_idle_array(ftl, ports, id);
  }
  if (plane.array == ArrayUse::kIdle || plane.array == ArrayUse::kSense) return;
  suspend_for_read(ftl, ports, id);
  if (can_load_ahead(ftl, plane) && !plane.programs.empty()) want_channel(ftl, plane);
}

void retry_due_groups(Ftl& ftl) {
  ftl.retry_at = kNever;
  for (std::uint32_t number = 0; number < ftl.striping.groups; ++number) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxPlanes
    const Group& group = ftl.groups[number];
    if (group.retry_at <= ftl.now) retry_put_off_work(ftl, number);
    if (group.retry_at < ftl.retry_at) ftl.retry_at = group.retry_at;
  }
}

Work channel_work(Ftl& ftl, PlaneId id) {
  const Plane& plane = ftl.plane(id);
  const bool idle = plane.array == ArrayUse::kIdle;
  if ((!idle && !can_load_ahead(ftl, plane)) || plane.suspension.state != Pause::kRunning ||
      holds_unprogrammed_page(plane) || usable_register(ftl, plane) == kNone) {
    return Work::kNothing;
  }
  const Work work = choose_work(ftl, id);
  const bool collect = work == Work::kCollect && idle && ftl.traits.blocks_channel;
  return collect || work == Work::kProgram ? work : Work::kNothing;
}

void start_load(Ftl& ftl, FtlPorts& ports, PlaneId id) {
  Plane& plane = ftl.plane(id);
  const std::uint32_t reg = usable_register(ftl, plane);
  const std::uint32_t op = pop_op(ftl, plane.programs);
  plane.reg[reg] = {RegisterUse::kLoading, false, op, claim_page(ftl, id, Writer::kHost), 0};
  --ftl.groups[plane.group].waiting_programs;
  note_flush_work(ftl, plane);
  note_long_operation(
      ftl, plane, ftl.config.timing.transfer_ns + program_time(ftl, plane.reg[reg].page), false);
  ports.flash.ops.write({FlashOpKind::kLoad, static_cast<std::uint8_t>(reg), false,
                         static_cast<std::uint16_t>(raw(id)), 0, 0, program_source(ftl, op),
                         spare_address(ftl, op)});
}

void start_collection_op(Ftl& ftl, FtlPorts& ports, PlaneId id) {
  Plane& plane = ftl.plane(id);
  if (!is_collecting(plane) && !start_collection(ftl, id)) return;
  FlashOp op = next_collection_op(ftl, id);
  if (op.kind == FlashOpKind::kErase) {
    occupy_array(ftl, plane, ArrayUse::kErase, op.untimed ? 0 : ftl.config.timing.erase_ns);
  } else {
    const auto target = PhysicalPage(op.target_page);
    const Nanos duration = sense_time(ftl, PhysicalPage(op.page)) + program_time(ftl, target);
    op.reg = static_cast<std::uint8_t>(usable_register(ftl, plane));
    plane.reg[op.reg] = {RegisterUse::kProgramming, false, kNone, target, 0};
    occupy_array(ftl, plane, ArrayUse::kCopyback, op.untimed ? 0 : duration);
  }
  plane.overtaken = 0;
  plane.suspension.reads = 0;
  ftl.channels[plane.channel].held_by_gc = ftl.traits.blocks_channel;
  note_long_operation(ftl, plane, array_remaining(ftl, plane), true);
  const bool checked = op.kind == FlashOpKind::kCopyback && needs_checked_copy(ftl, id);
  checked ? start_checked_copy(ftl, ports, id, op) : ports.flash.ops.write(op);
}

}  // namespace ftl
}  // namespace omniflash
