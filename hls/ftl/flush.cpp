#include "hls/ftl/flush.hpp"

#include "hls/common/memory.hpp"
#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/eviction.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/parity.hpp"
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
    const PlaneId plane = ftl.striping.plane_of(task.place, position);
    push_op(ftl, ftl.plane(plane).programs, op_of(id, position));
    ++task.pending;
    ++ftl.groups[task.place.group].waiting_programs;
    ftl.planes_to_schedule.mark(raw(plane));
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
  set_live(ftl, task.place.stripe, task.live != 0);
  order_stores();
  ++version_of(ftl, task.place.stripe);
  ftl.leaving_slots -= task.counted_pages;
  --ftl.groups[task.place.group].flushes;
  release_flushed(ftl, task.owner);
  free_task(ftl, ftl.flush_tasks, id);
  ftl.flush_may_start = true;
}

}  // namespace

bool can_start_flush(const Ftl& ftl) {
  if (!ftl.flush_may_start || ftl.flush_tasks.exhausted()) return false;
  return wants_flush(ftl.config.policy, view_load(ftl));
}

void start_flush(Ftl& ftl) {
  const Eviction eviction = choose_eviction(ftl);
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
  if (position_of(op) == ftl.striping.data) return scratch_page(ftl, op);
  return slot_page(ftl, flushing_slot(ftl, ftl.tables.tasks[task_of(op)].owner, position_of(op)));
}

void page_programmed(Ftl& ftl, PlaneId plane, std::uint32_t op, PhysicalPage page) {
  const Task& task = ftl.tables.tasks[task_of(op)];
  note_written(ftl, plane, page);
  make_valid(ftl, plane, page, ftl.striping.member(task.place.stripe, position_of(op)));
  page_op(ftl, op).programmed = page;
  const bool is_parity = position_of(op) == ftl.striping.data;
  ++(is_parity ? ftl.counters.parity_programs : ftl.counters.host_programs);
  --ftl.plane(plane).promised_programs;
  --ftl.groups[task.place.group].promised_programs;
  ftl.flush_may_start = true;
  settle(ftl, task_of(op));
}

void move_uncommitted(Ftl& ftl, MemberId member, PhysicalPage page) {
  const std::uint32_t entry = find_buffered(ftl, StripeId(raw(member) / ftl.striping.width));
  const std::uint32_t op = op_of(ftl.tables.stripes[entry].flush, raw(member) % ftl.striping.width);
  page_op(ftl, op).programmed = page;
}

}  // namespace ftl
}  // namespace omniflash
