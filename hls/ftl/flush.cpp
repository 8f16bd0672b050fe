#include "hls/ftl/flush.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/checkpoint.hpp"
#include "hls/ftl/eviction.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/parity.hpp"
#include "hls/ftl/repair.hpp"
#include "hls/ftl/stamps.hpp"

namespace omniflash {
namespace ftl {
namespace {

// `change` is 1, or -1 to take a promise back.
void promise_program(Plane& plane, Group& group, int change) {
  plane.promised_programs += change;
  group.promised_programs += change;
  if (is_collecting(plane)) group.promised_behind_gc += change;
}

void queue_programs(Ftl& ftl, std::uint32_t id, Task& task, Members members, TaskPhase phase) {
  Group& group = ftl.groups.edit(task.place.group);
  for (const auto position : each(members)) {
    Plane& plane = ftl.edit_plane(ftl.striping.plane_of(task.place, position));
    queue_program(ftl, plane, group, op_of(id, position));
  }
  task.pending += count_of(members);
  task.phase = phase;
}

// Parity is promised too, until the map shows that the stripe will be empty.
void flush_stripe(Ftl& ftl, std::uint32_t entry, bool meets_gc, Members known_bad) {
  BufferedStripe& stripe = ftl.stripes.edit(entry);
  const std::uint32_t id = ftl.flush_tasks.take(ftl.task_links);
  Task& task = begin_task(ftl, id, stripe.place);
  task.order = next_sequence(ftl);
  task.owner = entry;
  task.bad = known_bad;
  task.wanted = freeze(ftl, entry, stripe, id) | ftl.striping.parity_member();
  task.replaced = stripe.flushing;
  // Pages that wait for a collection stay in the buffer, so others must leave in their place.
  task.counted_pages = meets_gc ? 0 : count_of(task.replaced);
  ftl.leaving_slots += task.counted_pages;
  Group& group = ftl.groups.edit(task.place.group);
  ++group.flushes;
  for (const auto position : each(task.wanted)) {
    promise_program(ftl.edit_plane(ftl.striping.plane_of(task.place, position)), group, 1);
  }
  open_stripe(ftl, id, task);
  ftl.flush_may_start = true;
}

// A stripe has no redundancy until its repaired page is back on flash, so that goes first.
bool flush_repaired_stripe(Ftl& ftl) {
  const Task& repair = ftl.tasks[repair_task(ftl)];
  const Buffered buffered = find_buffered(ftl, repair.place.stripe);
  if (buffered.flushing != 0 || !has_room(ftl, ftl.groups[repair.place.group])) return false;
  if (buffered.dirty != 0) {
    const bool is_same = repair.version == ftl.open_stripes[repair.open].version;
    flush_stripe(ftl, buffered.entry, false, is_same ? repair.bad : 0);
  }
  end_repair(ftl, repair);
  ftl.flush_may_start = true;
  return true;
}

}  // namespace

void start_flush(Ftl& ftl) {
  if (ftl.eviction.next_group == 0) ftl.flush_may_start = false;
  if (ftl.repair.phase == RepairPhase::kWantsFlush) {
    if (flush_repaired_stripe(ftl)) return;
    if (!wants_flush(ftl.config.policy, view_load(ftl))) {
      ftl.eviction = {};
      return;
    }
  }
  if (!continue_eviction(ftl)) return;
  const Eviction chosen = ftl.eviction;
  ftl.eviction = {};
  if (chosen.entry == kNone) return;
  const BufferedStripe& stripe = ftl.stripes[chosen.entry];
  if (is_listed(stripe) && has_room(ftl, ftl.groups[stripe.place.group])) {
    flush_stripe(ftl, chosen.entry, chosen.meets_gc, 0);
  }
  ftl.flush_may_start = true;
}

void begin_flush(Ftl& ftl, std::uint32_t id) {
  Task& task = ftl.tasks.edit(id);
  OpenStripe& open = ftl.open_stripes.edit(task.open);
  open.flush = id;
  task.live = ((open.mapped() & ~task.replaced) | task.wanted) & ftl.striping.data_members();
  if (task.live == 0 && ftl.striping.has_parity) {
    task.wanted = 0;
    promise_program(ftl.edit_plane(ftl.striping.plane_of(task.place, ftl.striping.data)),
                    ftl.groups.edit(task.place.group), -1);
  }
  if (ftl.striping.has_parity || task.wanted == 0 || !ftl.config.check_spares) {
    return advance_flush(ftl, id, task);
  }
  describe_data(ftl, id, task);
  confirm(ftl, MemoryFor::kSpares, id);
  ++task.pending;
}

void advance_flush(Ftl& ftl, std::uint32_t id, Task& task) {
  const Members parity = task.wanted & ftl.striping.parity_member();
  const Members data = task.wanted & ftl.striping.data_members();
  if (task.phase < TaskPhase::kParity && parity != 0) {
    advance_parity(ftl, id, task);
  } else if (task.phase < TaskPhase::kProgramData && data != 0) {
    queue_programs(ftl, id, task, data, TaskPhase::kProgramData);
  } else if (task.phase < TaskPhase::kProgramParity && parity != 0) {
    queue_programs(ftl, id, task, parity, TaskPhase::kProgramParity);
  } else {
    ftl.commits.push(ftl.task_links, id);
  }
}

void describe_data(Ftl& ftl, std::uint32_t id, const Task& task) {
  for (const auto position : each(task.wanted & ftl.striping.data_members())) {
    const std::uint32_t op = op_of(id, position);
    store_spare(ftl, spare_address(ftl, op), PageKind::kData, page_op(ftl, op).crc, task.order,
                raw(ftl.striping.page_of(task.place.stripe, position)));
  }
}

void commit(Ftl& ftl) {
  const std::uint32_t id = ftl.commits.head;
  const Task& task = ftl.tasks[id];
  const Members replaced = task.replaced | ftl.striping.parity_member();
  if (!switch_copies(ftl, id, task, replaced, task.wanted)) return;
  ftl.commits.pop(ftl.task_links);
  if (((task.bad | task.weak) & ~replaced) != 0) request_repair(ftl, task.place.stripe);
  ftl.leaving_slots -= task.counted_pages;
  --ftl.groups.edit(task.place.group).flushes;
  release_flushed(ftl, task.owner);
  close_stripe(ftl, task);
  ftl.flush_tasks.give_back(ftl.task_links, id);
  ftl.flush_may_start = true;
}

CardAddress program_source(const Ftl& ftl, std::uint32_t op) {
  if (position_of(op) == ftl.striping.data || is_checkpoint(ftl, op)) return scratch_page(ftl, op);
  return slot_page(ftl, page_op(ftl, op).slot);
}

void page_programmed(Ftl& ftl, Plane& plane, Group& group, std::uint32_t op, PhysicalPage page) {
  plane.failures_in_a_row = 0;
  if (is_checkpoint(ftl, op)) {
    note_written(ftl, plane, page, kNoContent);
    return checkpoint_programmed(ftl, plane, page);
  }
  Task& task = ftl.tasks.edit(task_of(op));
  const MemberId member = ftl.striping.member(task.place.stripe, position_of(op));
  note_written(ftl, plane, page, {task.order, member, 0}, member);
  edit_page_op(ftl, op).programmed = page;
  const bool is_parity = position_of(op) == ftl.striping.data;
  if (is_parity) {
    ++ftl.counters.parity_programs;
    ++traffic(ftl).parity_programs;
  } else {
    ++ftl.counters.host_programs;
    ++traffic(ftl).host_programs;
  }
  earn_checkpoint(ftl, plane);
  promise_program(plane, group, -1);
  ftl.flush_may_start = true;
  const bool is_last = task.pending == 1 && (is_parity || !ftl.striping.has_parity);
  if (is_last) return ftl.commits.push(ftl.task_links, task_of(op));
  settle(ftl, task_of(op), task);
}

void program_failed(Ftl& ftl, Plane& plane, Group& group, std::uint32_t op, PhysicalPage page) {
  ++faults(ftl).failed_programs;
  operation_failed(ftl, plane, block_of(ftl, page));
  note_written(ftl, plane, page, kNoContent);
  if (is_checkpoint(ftl, op)) return checkpoint_programmed(ftl, plane, kUnmapped);
  queue_program(ftl, plane, group, op);
}

}  // namespace ftl
}  // namespace omniflash
