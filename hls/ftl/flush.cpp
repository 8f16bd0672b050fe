#include "hls/ftl/flush.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/checkpoint.hpp"
#include "hls/ftl/eviction.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/parity.hpp"
#include "hls/ftl/repair.hpp"
#include "hls/ftl/stamps.hpp"
#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {
namespace {

void promise_programs(Ftl& ftl, const Task& task) {
  for (const auto position : each(task.wanted)) {
    ++ftl.plane(ftl.striping.plane_of(task.place, position)).promised_programs;
  }
  ftl.groups[task.place.group].promised_programs += count_of(task.wanted);
}

void queue_programs(Ftl& ftl, std::uint32_t id, Members members) {
  Task& task = ftl.tables.tasks[id];
  for (const auto position : each(members)) {
    queue_program(ftl, ftl.striping.plane_of(task.place, position), op_of(id, position));
    ++task.pending;
  }
}

void program_data(Ftl& ftl, std::uint32_t id) {
  Task& task = ftl.tables.tasks[id];
  const Members data = task.wanted & ftl.striping.data_members();
  for (const auto position : each(data)) {
    const BufferSlot& slot = ftl.tables.slots[flushing_slot(ftl, task.owner, position)];
    spare_of(ftl, op_of(id, position)) = {PageKind::kData, slot.crc, task.order, raw(slot.page)};
  }
  task.phase = TaskPhase::kProgramData;
  queue_programs(ftl, id, data);
}

void commit(Ftl& ftl, std::uint32_t id) {
  const Task& task = ftl.tables.tasks[id];
  const Members replaced = ftl.tables.stripes[task.owner].flushing | ftl.striping.parity_member();
  for (const auto position : each(replaced)) discard(ftl, task.place, position);
  for (const auto position : each(task.wanted)) {
    set_map(ftl, ftl.striping.member(task.place.stripe, position),
            page_op(ftl, op_of(id, position)).programmed);
  }
  stamp_stripe(ftl, task.place.stripe, replaced, task.wanted, task.order);
  ++version_of(ftl, task.place.stripe);
  if (((task.bad | task.weak) & ~replaced) != 0) request_repair(ftl, task.place.stripe);
  ftl.leaving_slots -= task.counted_pages;
  --ftl.groups[task.place.group].flushes;
  release_flushed(ftl, task.owner);
  free_task(ftl, ftl.flush_tasks, id);
  ftl.flush_may_start = true;
}

// A stripe has no redundancy until its repaired page is back on flash, so that goes first.
std::uint32_t take_repaired_stripe(Ftl& ftl) {
  if (ftl.repair.phase != RepairPhase::kWantsFlush) return kNone;
  const StripePlace& place = ftl.tables.tasks[repair_task(ftl)].place;
  const std::uint32_t entry = find_buffered(ftl, place.stripe);
  if (ftl.tables.stripes[entry].flushing != 0 || !has_room(ftl, place.group)) return kNone;
  ftl.repair.phase = RepairPhase::kIdle;
  return entry;
}

}  // namespace

bool can_start_flush(const Ftl& ftl) {
  if (!ftl.flush_may_start || ftl.flush_tasks.exhausted() || is_read_only(ftl)) return false;
  return ftl.repair.phase == RepairPhase::kWantsFlush ||
         wants_flush(ftl.config.policy, view_load(ftl));
}

void start_flush(Ftl& ftl) {
  const std::uint32_t repaired = take_repaired_stripe(ftl);
  Eviction eviction{repaired, false};
  const bool only_for_repair = ftl.repair.phase == RepairPhase::kWantsFlush &&
                               !wants_flush(ftl.config.policy, view_load(ftl));
  if (repaired == kNone && !only_for_repair) eviction = choose_eviction(ftl);
  ftl.flush_may_start = eviction.entry != kNone;
  if (eviction.entry == kNone) return;
  freeze(ftl, eviction.entry);
  BufferedStripe& stripe = ftl.tables.stripes[eviction.entry];
  const std::uint32_t id = take_task(ftl, ftl.flush_tasks);
  stripe.flush = id;
  Task& task = ftl.tables.tasks[id];
  task = Task{};
  task.place = stripe.place;
  task.order = next_sequence(ftl);
  task.owner = eviction.entry;
  const Task& repair = ftl.tables.tasks[repair_task(ftl)];
  if (repaired != kNone && repair.version == version_of(ftl, task.place.stripe))
    task.bad = repair.bad;
  for (const auto position : each(stripe.flushing)) {
    const std::uint32_t slot = flushing_slot(ftl, eviction.entry, position);
    if (ftl.tables.slots[slot].trimmed == 0) task.wanted |= bit(position);
  }
  const Members kept = mapped_members(ftl, stripe.place.stripe) & ~stripe.flushing;
  task.live = (kept & ftl.striping.data_members()) | task.wanted;
  if (task.live != 0) task.wanted |= ftl.striping.parity_member();
  // Pages that wait for a collection stay in the buffer, so others must leave in their place.
  task.counted_pages = eviction.meets_gc ? 0 : count_of(stripe.flushing);
  ftl.leaving_slots += task.counted_pages;
  ++ftl.groups[task.place.group].flushes;
  promise_programs(ftl, task);
  make_ready(ftl, id);
}

void advance_flush(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  Task& task = ftl.tables.tasks[id];
  const Members parity = task.wanted & ftl.striping.parity_member();
  if (task.phase < TaskPhase::kParity && parity != 0) {
    advance_parity(ftl, ports, id);
  } else if (task.phase < TaskPhase::kProgramData) {
    program_data(ftl, id);
  } else if (task.phase == TaskPhase::kProgramData && parity != 0) {
    task.phase = TaskPhase::kProgramParity;
    queue_programs(ftl, id, parity);
  } else {
    return commit(ftl, id);
  }
  if (task.pending == 0) make_ready(ftl, id);
}

CardAddress program_source(const Ftl& ftl, std::uint32_t op) {
  if (position_of(op) == ftl.striping.data || is_checkpoint(ftl, op)) return scratch_page(ftl, op);
  return slot_page(ftl, flushing_slot(ftl, ftl.tables.tasks[task_of(op)].owner, position_of(op)));
}

void page_programmed(Ftl& ftl, PlaneId plane, std::uint32_t op, PhysicalPage page) {
  ftl.plane(plane).failures_in_a_row = 0;
  if (is_checkpoint(ftl, op)) {
    note_written(ftl, plane, page, kNoContent);
    return checkpoint_programmed(ftl, plane, page);
  }
  const Task& task = ftl.tables.tasks[task_of(op)];
  const MemberId member = ftl.striping.member(task.place.stripe, position_of(op));
  note_written(ftl, plane, page, {task.order, member, 0});
  make_valid(ftl, plane, page, member);
  page_op(ftl, op).programmed = page;
  const bool is_parity = position_of(op) == ftl.striping.data;
  ++(is_parity ? ftl.counters.parity_programs : ftl.counters.host_programs);
  ++(is_parity ? lifetime(ftl).parity_programs : lifetime(ftl).host_programs);
  earn_checkpoint(ftl, plane);
  --ftl.plane(plane).promised_programs;
  --ftl.groups[task.place.group].promised_programs;
  ftl.flush_may_start = true;
  settle(ftl, task_of(op));
}

void program_failed(Ftl& ftl, PlaneId plane, std::uint32_t op, PhysicalPage page) {
  ++lifetime(ftl).failed_programs;
  operation_failed(ftl, plane, block_of(ftl, page));
  note_written(ftl, plane, page, kNoContent);
  if (is_checkpoint(ftl, op)) return checkpoint_programmed(ftl, plane, kUnmapped);
  queue_program(ftl, plane, op);
}

void move_uncommitted(Ftl& ftl, MemberId member, PhysicalPage page) {
  const std::uint32_t entry = find_buffered(ftl, StripeId(raw(member) / ftl.striping.width));
  const std::uint32_t op = op_of(ftl.tables.stripes[entry].flush, raw(member) % ftl.striping.width);
  page_op(ftl, op).programmed = page;
}

}  // namespace ftl
}  // namespace omniflash
