#include "hls/ftl/read.hpp"

#include "driver/abi/crc32c.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/jobs.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/parity.hpp"
#include "hls/ftl/regeneration.hpp"
#include "hls/ftl/repair.hpp"
#include "hls/ftl/requests.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t crc_of_zero_page() {
  std::uint32_t remainder = ~0U;
  for (std::uint32_t i = 0; i < kPageBytes * 8; ++i) remainder = crc32c_times_x(remainder);
  return ~remainder;
}

constexpr std::uint32_t kZeroPageCrc = crc_of_zero_page();

void fail_read(Ftl& ftl, const Task& task) {
  ftl.requests.edit(task.owner).status = Status::kUnrecoveredRead;
  ++faults(ftl).unrecovered_reads;
}

// Copies what is buffered or unwritten. Returns the members that only flash has.
Members serve_from_ram(Ftl& ftl, std::uint32_t id, Task& task, Members mapped) {
  const Buffered buffered = find_buffered(ftl, task.place.stripe);
  const Members on_flash = task.wanted & mapped & ~buffered.members();
  for (const auto position : each(task.wanted & ~on_flash)) {
    CardAddress source = ftl.at.zero_page;
    std::uint32_t crc = kZeroPageCrc;
    if ((buffered.members() & bit(position)) != 0) {
      const std::uint32_t number = newest_slot(ftl, buffered, position);
      const Slot& slot = ftl.slots[number];
      if (!slot.trimmed) {
        source = slot_page(ftl, number);
        crc = slot.crc;
      }
      ++ftl.counters.buffer_hits;
    }
    copy_page(ftl, source, task.target + std::uint64_t{position} * kPageBytes, JobFor::kTask, id);
    task.ram_crcs += crc;
    ++task.pending;
  }
  return on_flash;
}

void finish(Ftl& ftl, std::uint32_t id, const Task& task) {
  if (ftl.config.check_spares && task.ram_crcs != 0) fail_read(ftl, task);
  if ((task.bad | task.weak) != 0) request_repair(ftl, task.place.stripe);
  close_stripe(ftl, task);
  ftl.read_tasks.give_back(ftl.task_links, id);
  settle_request(ftl, task.owner, ftl.requests.edit(task.owner));
}

bool plan(Ftl& ftl, std::uint32_t id, Task& task) {
  const OpenStripe& open = ftl.open_stripes[task.open];
  if (task.version != open.version) task.bad = 0;  // those copies may have been replaced
  task.version = open.version;
  task.stale = false;
  task.phase = TaskPhase::kFetch;
  task.wanted = serve_from_ram(ftl, id, task, open.mapped());

  // A bad page must be rebuilt, however long the others take, and can help to rebuild no other.
  task.regenerated =
      task.bad == 0 ? choose_regenerated<NoMoreReads>(ftl, task.place, task.wanted, open.mapped())
                    : task.bad & task.wanted;
  if ((task.bad & task.wanted) != 0 && !can_rebuild(ftl, open.mapped(), task.bad)) {
    fail_read(ftl, task);
    task.wanted = task.regenerated = 0;
  }
  task.direct = task.wanted & ~task.regenerated;
  fetch(ftl, id, task, task.regenerated != 0 ? open.mapped() & ~task.regenerated : task.direct);
  if (task.pending == 0) make_ready(ftl, id);
  return task.pending > 1;
}

void regenerate(Ftl& ftl, std::uint32_t id, Task& task) {
  XorJob job(count_of(task.fetched), landing_page(ftl, task, op_of(id, lowest(task.regenerated))),
             JobFor::kRegeneration, id);
  for (const auto position : each(task.fetched)) {
    job.add(ftl, landing_page(ftl, task, op_of(id, position)));
  }
  ++task.pending;
  if (ftl.config.check_spares) ask_for_member_crcs(ftl, id, task, task.regenerated);
  task.phase = TaskPhase::kRegenerate;
  ftl.regenerating_since = ftl.now;
}

}  // namespace

// A deadline is judged once the reads ahead are queued at their planes. Behind more than that can
// take in a moment, it is judged now.
void accept_read(Ftl& ftl, std::uint32_t id, const FtlRequest& request) {
  const bool backed_up = ftl.unplanned_pages > kMaxTransferPages || ftl.read_tasks.exhausted() ||
                         !ftl.judge.early.empty();
  if (backed_up && request.deadline.within_ns != 0) {
    return ftl.judge.early.push(static_cast<std::uint16_t>(id));
  }
  accept_into_line(ftl, id, request.pages);
}

void start_read(Ftl& ftl) {
  const std::uint32_t request_id = ftl.reads.front();
  Request& request = ftl.requests.edit(request_id);
  ftl.first_read_is_judged = request.rest.deadline.within_ns != 0;
  if (ftl.first_read_is_judged) return;
  const Piece piece = first_piece(ftl.striping, request.rest);
  cut_pages(request.rest, piece.pages);
  ftl.counters.read_pages += piece.pages;
  const std::uint32_t id = ftl.read_tasks.take(ftl.task_links);
  Task& task = begin_task(ftl, id, ftl.striping.place(piece.stripe));
  task.target = piece.data;
  task.began = ftl.now;
  task.order = request.order;
  task.owner = request_id;
  task.wanted = piece.members();
  ++ftl.opening_reads;
  open_stripe(ftl, id, task);
  // The last piece takes over the part that the request began with.
  if (request.rest.pages == 0) return ftl.reads.drop();
  ++request.pending;
}

bool begin_read(Ftl& ftl, std::uint32_t id) {
  Task& task = ftl.tasks.edit(id);
  --ftl.opening_reads;
  ftl.unplanned_pages -= count_of(task.wanted);
  return plan(ftl, id, task);
}

bool advance_read(Ftl& ftl, std::uint32_t id) {
  Task& task = ftl.tasks.edit(id);
  if (task.phase == TaskPhase::kRegenerate) {
    if (ftl.config.check_spares && task.made_crc != task.listed_crc) {
      task.bad |= ftl.striping.parity_member();
      return plan(ftl, id, task);
    }
    ++ftl.counters.regenerated_pages;
    ftl.regeneration_ns = ftl.now - ftl.regenerating_since;
    finish(ftl, id, task);
    return false;
  }
  const bool mixed = task.regenerated != 0 && task.version != ftl.open_stripes[task.open].version;
  if (task.stale || mixed || (task.bad & task.fetched) != 0) return plan(ftl, id, task);
  task.regenerated != 0 ? regenerate(ftl, id, task) : finish(ftl, id, task);
  return false;
}

void settle_read(Ftl& ftl, std::uint32_t id, Task& task) {
  const bool is_plain = task.regenerated == 0 && task.bad == 0 && !task.stale;
  if (task.pending == 1 && is_plain) return finish(ftl, id, task);
  settle(ftl, id, task);
}

}  // namespace ftl
}  // namespace omniflash
