#include "hls/ftl/repair.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/jobs.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kScrubLooksPerStep = 64;

void read_members(Ftl& ftl, StripeId stripe, Members members) {
  Task& task = ftl.tables.tasks[repair_task(ftl)];
  task = Task{};
  task.place = ftl.striping.place(stripe);
  task.version = version_of(ftl, stripe);
  fetch(ftl, repair_task(ftl), members & mapped_members(ftl, stripe));
  ftl.repair.phase = task.pending == 0 ? RepairPhase::kIdle : RepairPhase::kBusy;
}

// Takes one step through the blocks that GC has filled.
void look_for_unchecked_page(Ftl& ftl) {
  Scrub& scrub = ftl.scrub;
  const auto plane = PlaneId(scrub.block / ftl.config.blocks_per_plane);
  const auto number = BlockId(scrub.block % ftl.config.blocks_per_plane);
  Block& block = block_at(ftl, plane, number);
  if (block.has_copies == 0 || block.scrubbed >= block.written) {
    if (++scrub.block == block_count(ftl.config)) scrub.block = 0;
    --scrub.blocks_left;
    return;
  }
  const MemberId member = owner_of(ftl, plane, page_in(ftl, number, block.scrubbed++));
  if (member == kNoMember) return;
  ++lifetime(ftl).scrubbed_pages;
  read_members(ftl, StripeId(raw(member) / ftl.striping.width),
               bit(raw(member) % ftl.striping.width));
}

bool parity_lists_its_members(const Ftl& ftl, const Task& task) {
  const Spare& parity = spare_of(ftl, op_of(repair_task(ftl), ftl.striping.data));
  for (const auto position : each(task.fetched & ftl.striping.data_members())) {
    if (parity.member_crc[position] != spare_of(ftl, op_of(repair_task(ftl), position)).crc) {
      return false;
    }
  }
  return true;
}

// The buffer has something newer than the worn page.
void flush_what_is_buffered(Ftl& ftl, StripeId stripe) {
  const bool is_dirty = ftl.tables.stripes[find_buffered(ftl, stripe)].dirty != 0;
  ftl.repair.phase = is_dirty ? RepairPhase::kWantsFlush : RepairPhase::kIdle;
  ftl.flush_may_start = true;
}

// The whole stripe has been read.
void choose_page(Ftl& ftl, FtlPorts& ports, Task& task) {
  const std::uint32_t id = repair_task(ftl);
  const Members data = task.fetched & ftl.striping.data_members();
  const Members parity = ftl.striping.parity_member();
  if (task.bad == 0 && (task.fetched & parity) != 0 && !parity_lists_its_members(ftl, task))
    task.bad = parity;
  const Members worn = task.bad != 0 ? task.bad : task.weak;
  const Members choices =
      ((worn & data) != 0 ? worn & data : data) & ~buffered_members(ftl, task.place.stripe);
  const bool beyond_repair =
      data == 0 || (task.bad != 0 && !can_rebuild(ftl, task.place.stripe, task.bad));
  if (worn == 0 || beyond_repair) {
    ftl.repair.phase = RepairPhase::kIdle;
    return;
  }
  if (choices == 0) return flush_what_is_buffered(ftl, task.place.stripe);
  const std::uint32_t position = lowest(choices);
  task.wanted = bit(position);
  if (task.bad != task.wanted) {
    ftl.repair.crc = spare_of(ftl, op_of(id, position)).crc;
    ftl.repair.phase = RepairPhase::kWantsSlot;
    return;
  }
  ftl.repair.crc = spare_of(ftl, op_of(id, ftl.striping.data)).member_crc[position];
  XorSources sources;
  for (const auto other : each(task.fetched & ~task.bad)) {
    sources.add(scratch_page(ftl, op_of(id, other)));
  }
  task.phase = TaskPhase::kRegenerate;
  xor_pages(ftl, ports, sources, scratch_page(ftl, op_of(id, position)), JobFor::kTask, id);
}

// Copyback moves damage along with the page, so a block that it wrote to gets the benefit of the
// doubt.
void condemn_holder(Ftl& ftl, const StripePlace& place, std::uint32_t position) {
  const PhysicalPage page = look_up(ftl, ftl.striping.member(place.stripe, position));
  const PlaneId plane = ftl.striping.plane_of(place, position);
  if (page != kUnmapped && block_at(ftl, plane, block_of(ftl, page)).has_copies == 0 &&
      can_spare_block(ftl, ftl.plane(plane))) {
    condemn(ftl, plane, block_of(ftl, page));
  }
}

}  // namespace

void step_repair(Ftl& ftl, FtlPorts& ports) {
  Repair& repair = ftl.repair;
  if (repair.phase == RepairPhase::kWantsSlot) {
    const Task& task = ftl.tables.tasks[repair_task(ftl)];
    const std::uint32_t position = lowest(task.wanted);
    const std::uint32_t slot = prepare_slot(ftl, task.place.stripe, position, false);
    repair.phase = RepairPhase::kBusy;
    return copy_page(ftl, ports, scratch_page(ftl, op_of(repair_task(ftl), position)),
                     slot_page(ftl, slot), JobFor::kRepair, slot);
  }
  if (!repair.waiting.empty()) return read_members(ftl, repair.waiting.pop(), ~Members{0});
  for (std::uint32_t i = 0; i < kScrubLooksPerStep; ++i) {
    if (repair.phase == RepairPhase::kIdle && ftl.scrub.blocks_left != 0) {
      look_for_unchecked_page(ftl);
    }
  }
}

void advance_repair(Ftl& ftl, FtlPorts& ports) {
  Task& task = ftl.tables.tasks[repair_task(ftl)];
  const StripeId stripe = task.place.stripe;
  const bool read_part = task.fetched != mapped_members(ftl, stripe);
  if (task.version != version_of(ftl, stripe) || (read_part && (task.bad | task.weak) != 0)) {
    read_members(ftl, stripe, ~Members{0});
  } else if (read_part) {
    ftl.repair.phase = RepairPhase::kIdle;
  } else if (task.phase == TaskPhase::kRegenerate) {
    ftl.repair.phase = RepairPhase::kWantsSlot;
  } else {
    choose_page(ftl, ports, task);
  }
}

// The host may have written or trimmed the page meanwhile, and then its word stands.
void repair_copied(Ftl& ftl, std::uint32_t slot, const KernelStatus& status) {
  const Task& task = ftl.tables.tasks[repair_task(ftl)];
  const StripeId stripe = task.place.stripe;
  ftl.repair.phase = RepairPhase::kIdle;
  if (status.code != KernelCode::kOk || status.value != ftl.repair.crc ||
      task.version != version_of(ftl, stripe) ||
      (buffered_members(ftl, stripe) & task.wanted) != 0) {
    return free_slot(ftl, slot);
  }
  ftl.tables.slots[slot].crc = status.value;
  make_durable(ftl, slot);
  ftl.repair.phase = RepairPhase::kWantsFlush;
  ftl.flush_may_start = true;
  ++(task.bad != 0 ? lifetime(ftl).repaired_pages : lifetime(ftl).refreshed_pages);
  if (task.bad != 0) condemn_holder(ftl, task.place, lowest(task.bad));
}

}  // namespace ftl
}  // namespace omniflash
