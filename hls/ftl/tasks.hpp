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
inline const PageOp& page_op(const Ftl& ftl, std::uint32_t op) {
  return ftl.page_ops[scratch_index(ftl, op)];
}
inline PageOp& edit_page_op(Ftl& ftl, std::uint32_t op) {
  return ftl.page_ops.edit(scratch_index(ftl, op));
}

// The tasks of reads come first, then those of flushes, then the trim's and the repair's. With
// upkeep, one more for each group lends its positions to the checkpoint pages of that group's
// planes, and on NAND that wears another lends them to checked copies.
inline bool is_for_host(const Ftl& ftl, std::uint32_t task) { return task < ftl.read_tasks.end; }
inline std::uint32_t trim_task(const Ftl& ftl) { return ftl.flush_tasks.end; }
inline std::uint32_t repair_task(const Ftl& ftl) { return trim_task(ftl) + 1; }
inline std::uint32_t first_copy_task(const Ftl& ftl) {
  return repair_task(ftl) + 1 + ftl.striping.groups;
}
inline bool is_checkpoint(const Ftl& ftl, std::uint32_t op) {
  return task_of(op) > repair_task(ftl) && task_of(op) < first_copy_task(ftl);
}

inline void push_op(Ftl& ftl, Queue& queue, std::uint32_t op) {
  if (queue.length++ == 0) {
    queue.head = op;
  } else {
    ftl.op_links.replace(scratch_index(ftl, queue.tail)) = op;
  }
  queue.tail = op;
}

inline std::uint32_t pop_op(const Ftl& ftl, Queue& queue) {
  const std::uint32_t op = queue.head;
  if (--queue.length != 0) queue.head = ftl.op_links[scratch_index(ftl, op)];
  return op;
}

inline Task& begin_task(Ftl& ftl, std::uint32_t id, const StripePlace& place) {
  Task& task = ftl.tasks.replace(id);
  task = Task{};
  task.place = place;
  return task;
}

// A ready task has nothing pending, and waits for its next phase to be started. Hundreds of flushes
// can start at once, and a read must not wait behind them all, so each kind has its queue.
inline void make_ready(Ftl& ftl, std::uint32_t id) {
  if (is_for_host(ftl, id)) {
    ftl.ready_reads.push(ftl.task_links, id);
  } else {
    ftl.ready_own.push(ftl.task_links, id);
  }
}

// One flash operation, job or response of the task has ended.
inline void settle(Ftl& ftl, std::uint32_t id, Task& task) {
  if (--task.pending == 0) make_ready(ftl, id);
}

// Queues a read of each of `members` at its plane.
inline void fetch(Ftl& ftl, std::uint32_t id, Task& task, Members members) {
  task.fetched = members;
  task.pending += count_of(members);
  for (const auto position : each(members)) {
    Plane& plane = ftl.edit_plane(ftl.striping.plane_of(task.place, position));
    if (is_for_host(ftl, id)) {
      push_op(ftl, plane.host_reads, op_of(id, position));
      ++ftl.channels.edit(plane.channel).host_reads;
    } else {
      push_op(ftl, plane.flush_reads, op_of(id, position));
    }
    // A sense ends soon, and the plane is asked again then.
    if (plane.array != ArrayUse::kSense) ftl.planes_to_schedule.mark(raw(plane.id));
  }
}

inline void queue_program(Ftl& ftl, Plane& plane, Group& group, std::uint32_t op) {
  push_op(ftl, plane.programs, op);
  ++group.waiting_programs;
  ftl.planes_to_schedule.mark(raw(plane.id));
}

// Where a fetched page lands, or a regenerated one.
inline CardAddress landing_page(const Ftl& ftl, const Task& task, std::uint32_t op) {
  const bool to_host = ((task.direct | task.regenerated) & bit(position_of(op))) != 0;
  return to_host ? task.target + std::uint64_t{position_of(op)} * kPageBytes
                 : scratch_page(ftl, op);
}

}  // namespace ftl
}  // namespace omniflash
