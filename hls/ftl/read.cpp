#include "hls/ftl/read.hpp"

#include "driver/abi/crc32c.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/deadline.hpp"
#include "hls/ftl/gc.hpp"
#include "hls/ftl/jobs.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/regeneration.hpp"
#include "hls/ftl/repair.hpp"
#include "hls/ftl/requests.hpp"
#include "hls/ftl/tasks.hpp"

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
  ftl.requests[task.owner].status = Status::kUnrecoveredRead;
  ++lifetime(ftl).unrecovered_reads;
}

// Copies what is buffered or unwritten. Returns the members that only flash has.
Members serve_from_ram(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  Task& task = ftl.tables.tasks[id];
  const std::uint32_t entry = find_buffered(ftl, task.place.stripe);
  Members buffered = 0;
  if (entry != kNone)
    buffered = ftl.tables.stripes[entry].dirty | ftl.tables.stripes[entry].flushing;
  Members on_flash = 0;
  for (const auto position : each(task.wanted)) {
    CardAddress source = ftl.at.zero_page;
    std::uint32_t crc = kZeroPageCrc;
    if ((buffered & bit(position)) != 0) {
      const std::uint32_t slot = newest_slot(ftl, entry, position);
      if (ftl.tables.slots[slot].trimmed == 0) {
        source = slot_page(ftl, slot);
        crc = ftl.tables.slots[slot].crc;
      }
      ++ftl.counters.buffer_hits;
    } else if (is_mapped(ftl, ftl.striping.member(task.place.stripe, position))) {
      on_flash |= bit(position);
      continue;
    }
    const CardAddress target = task.target + std::uint64_t{position} * kPageBytes;
    copy_page(ftl, ports, source, target, JobFor::kTask, id);
    task.ram_crcs += crc;
    ++task.pending;
  }
  return on_flash;
}

void finish(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  const Task& task = ftl.tables.tasks[id];
  const std::uint32_t request = task.owner;
  if (ftl.config.check_spares && task.ram_crcs != 0) fail_read(ftl, task);
  if ((task.bad | task.weak) != 0) request_repair(ftl, task.place.stripe);
  free_task(ftl, ftl.read_tasks, id);
  settle_request(ftl, ports, request);
}

void plan(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  Task& task = ftl.tables.tasks[id];
  const std::uint32_t version = version_of(ftl, task.place.stripe);
  if (task.version != version) task.bad = 0;  // those copies may have been replaced
  task.version = version;
  task.stale = false;
  task.phase = TaskPhase::kFetch;
  task.wanted = serve_from_ram(ftl, ports, id);

  // A bad page must be rebuilt, however long the others take, and can help to rebuild no other.
  task.regenerated = task.bad == 0 ? choose_regenerated(ftl, task.place, task.wanted, NoMoreReads{})
                                   : task.bad & task.wanted;
  if ((task.bad & task.wanted) != 0 && !can_rebuild(ftl, task.place.stripe, task.bad)) {
    fail_read(ftl, task);
    task.wanted = task.regenerated = 0;
  }
  task.direct = task.wanted & ~task.regenerated;
  const bool whole_stripe = task.regenerated != 0;
  fetch(ftl, id,
        whole_stripe ? mapped_members(ftl, task.place.stripe) & ~task.regenerated : task.direct);
  if (task.pending == 0) make_ready(ftl, id);
}

void regenerate(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  Task& task = ftl.tables.tasks[id];
  XorSources sources;
  for (const auto position : each(task.fetched))
    sources.add(landing_page(ftl, op_of(id, position)));
  const CardAddress target = landing_page(ftl, op_of(id, lowest(task.regenerated)));
  task.phase = TaskPhase::kRegenerate;
  ftl.pace.regenerating_since = ftl.now;
  xor_pages(ftl, ports, sources, target, JobFor::kRegeneration, id);
}

}  // namespace

// A deadline is judged once the reads ahead are queued at their planes, which takes a step for each
// stripe. Behind more than that can take in a moment, it is judged now.
void accept_read(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  Request& request = ftl.requests[id];
  const bool backed_up = ftl.unplanned_pages > kMaxTransferPages || ftl.read_tasks.exhausted();
  if (backed_up && !admit(ftl, request, ftl.unplanned_pages)) return settle_request(ftl, ports, id);
  ftl.reads.push(static_cast<std::uint16_t>(id));
  ftl.unplanned_pages += request.rest.pages;
}

bool can_start_read(const Ftl& ftl) {
  return !ftl.reads.empty() && !ftl.read_tasks.exhausted() && lane_has_room(ftl);
}

void start_read(Ftl& ftl, FtlPorts& ports) {
  const std::uint32_t request_id = ftl.reads.front();
  Request& request = ftl.requests[request_id];
  if (!admit(ftl, request, 0)) {
    ftl.unplanned_pages -= request.rest.pages;
    return settle_request(ftl, ports, ftl.reads.pop());
  }
  const Piece piece = take_piece(ftl.striping, request.rest, kMaxStripeWidth);
  ftl.unplanned_pages -= count_of(piece.members);
  ftl.counters.read_pages += count_of(piece.members);
  const std::uint32_t id = take_task(ftl, ftl.read_tasks);
  Task& task = ftl.tables.tasks[id];
  task = Task{};
  task.place = ftl.striping.place(piece.stripe);
  task.target = piece.data;
  task.began = ftl.now;
  task.order = request.order;
  task.owner = request_id;
  task.wanted = piece.members;
  ++request.pending;
  plan(ftl, ports, id);
  if (request.rest.pages == 0) settle_request(ftl, ports, ftl.reads.pop());
}

void advance_read(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  Task& task = ftl.tables.tasks[id];
  if (task.phase == TaskPhase::kRegenerate) {
    ++ftl.counters.regenerated_pages;
    ftl.pace.regeneration_ns = ftl.now - ftl.pace.regenerating_since;
    return finish(ftl, ports, id);
  }
  const bool mixed = task.regenerated != 0 && task.version != version_of(ftl, task.place.stripe);
  if (task.phase == TaskPhase::kPlan || task.stale || mixed || (task.bad & task.fetched) != 0) {
    return plan(ftl, ports, id);
  }
  if (task.regenerated != 0) return regenerate(ftl, ports, id);
  finish(ftl, ports, id);
}

void check_copied(Ftl& ftl, std::uint32_t id, std::uint32_t crc) {
  ftl.tables.tasks[id].ram_crcs -= crc;
}

void check_regenerated(Ftl& ftl, std::uint32_t id, std::uint32_t crc) {
  Task& task = ftl.tables.tasks[id];
  const Spare& parity = spare_of(ftl, op_of(id, ftl.striping.data));
  if (!ftl.config.check_spares || parity.member_crc[lowest(task.regenerated)] == crc) return;
  task.bad |= ftl.striping.parity_member();
  task.phase = TaskPhase::kPlan;
}

}  // namespace ftl
}  // namespace omniflash
