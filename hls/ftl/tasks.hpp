// Tasks, their page operations, and the queues that both wait in.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

constexpr std::uint32_t op_of(std::uint32_t task, std::uint32_t position) {
  return task * kMaxStripeWidth + position;
}
constexpr std::uint32_t task_of(std::uint32_t op) { return op / kMaxStripeWidth; }
constexpr std::uint32_t position_of(std::uint32_t op) { return op % kMaxStripeWidth; }

// Indexes the scratch pages, the spare records and the PageOps alike.
inline std::uint32_t scratch_index(const Ftl& ftl, std::uint32_t op) {
  return task_of(op) * ftl.striping.width + position_of(op);
}
inline CardAddress scratch_page(const Ftl& ftl, std::uint32_t op) {
  return ftl.at.scratch + std::uint64_t{scratch_index(ftl, op)} * kPageBytes;
}
inline CardAddress spare_address(const Ftl& ftl, std::uint32_t op) {
  return ftl.at.spares + scratch_index(ftl, op) * sizeof(Spare);
}
inline Spare& spare_of(const Ftl& ftl, std::uint32_t op) {
  return ftl.tables.spares[scratch_index(ftl, op)];
}
inline PageOp& page_op(const Ftl& ftl, std::uint32_t op) {
  return ftl.tables.page_ops[scratch_index(ftl, op)];
}

// The tasks of reads come first, then those of flushes, then the repair's. With upkeep, one more
// for each group lends its positions to the checkpoint pages of that group's planes, and on NAND
// that wears another lends them to checked copies.
inline bool is_for_host(const Ftl& ftl, std::uint32_t task) { return task < ftl.read_tasks.end; }
inline std::uint32_t repair_task(const Ftl& ftl) { return ftl.flush_tasks.end; }
inline std::uint32_t first_copy_task(const Ftl& ftl) {
  return repair_task(ftl) + 1 + ftl.striping.groups;
}
inline bool is_checkpoint(const Ftl& ftl, std::uint32_t op) {
  return task_of(op) > repair_task(ftl) && task_of(op) < first_copy_task(ftl);
}

inline void push_op(Ftl& ftl, Queue& queue, std::uint32_t op) {
  (queue.length++ == 0 ? queue.head : page_op(ftl, queue.tail).next) = op;
  queue.tail = op;
}

inline std::uint32_t pop_op(Ftl& ftl, Queue& queue) {
  const std::uint32_t op = queue.head;
  if (--queue.length != 0) queue.head = page_op(ftl, op).next;
  return op;
}

inline void push_task(Ftl& ftl, Queue& queue, std::uint32_t task) {
  (queue.length++ == 0 ? queue.head : ftl.tables.tasks[queue.tail].next) = task;
  queue.tail = task;
}

inline std::uint32_t pop_task(Ftl& ftl, Queue& queue) {
  const std::uint32_t task = queue.head;
  if (--queue.length != 0) queue.head = ftl.tables.tasks[task].next;
  return task;
}

// Hundreds of flushes can start at once, and a read must not wait behind all their parity jobs.
constexpr std::uint32_t kMostOwnReadyTasks = 8;

// A ready task has nothing pending, and waits for its next phase to be started.
inline void make_ready(Ftl& ftl, std::uint32_t task) {
  if (is_for_host(ftl, task)) return push_task(ftl, ftl.ready_tasks, task);
  if (ftl.own_ready_tasks == kMostOwnReadyTasks) return push_task(ftl, ftl.held_tasks, task);
  ++ftl.own_ready_tasks;
  push_task(ftl, ftl.ready_tasks, task);
}

inline std::uint32_t pop_ready(Ftl& ftl) {
  const std::uint32_t task = pop_task(ftl, ftl.ready_tasks);
  if (is_for_host(ftl, task)) return task;
  --ftl.own_ready_tasks;
  if (!ftl.held_tasks.empty()) make_ready(ftl, pop_task(ftl, ftl.held_tasks));
  return task;
}

// One flash operation or job of the task has ended.
inline void settle(Ftl& ftl, std::uint32_t task) {
  if (--ftl.tables.tasks[task].pending == 0) make_ready(ftl, task);
}

inline std::uint32_t take_task(Ftl& ftl, FreeList& pool) {
  if (pool.returned == kNone) return pool.unused++;
  const std::uint32_t task = pool.returned;
  pool.returned = ftl.tables.tasks[task].next;
  return task;
}

inline void free_task(Ftl& ftl, FreeList& pool, std::uint32_t task) {
  ftl.tables.tasks[task].next = pool.returned;
  pool.returned = task;
}

// Queues a read of each of `members` at its plane.
inline void fetch(Ftl& ftl, std::uint32_t id, Members members) {
  Task& task = ftl.tables.tasks[id];
  const bool for_host = is_for_host(ftl, id);
  task.fetched = members;
  for (const auto position : each(members)) {
    const PlaneId plane_id = ftl.striping.plane_of(task.place, position);
    Plane& plane = ftl.plane(plane_id);
    push_op(ftl, for_host ? plane.host_reads : plane.flush_reads, op_of(id, position));
    if (for_host) ++ftl.channels[plane.channel].host_reads;
    ++task.pending;
    ftl.planes_to_schedule.mark(raw(plane_id));
  }
}

inline void queue_program(Ftl& ftl, PlaneId id, std::uint32_t op) {
  Plane& plane = ftl.plane(id);
  push_op(ftl, plane.programs, op);
  ++ftl.groups[plane.group].waiting_programs;
  ftl.planes_to_schedule.mark(raw(id));
}

// Where a fetched page lands, or a regenerated one.
inline CardAddress landing_page(const Ftl& ftl, std::uint32_t op) {
  const Task& task = ftl.tables.tasks[task_of(op)];
  const bool to_host = ((task.direct | task.regenerated) & bit(position_of(op))) != 0;
  return to_host ? task.target + std::uint64_t{position_of(op)} * kPageBytes
                 : scratch_page(ftl, op);
}

}  // namespace ftl
}  // namespace omniflash
