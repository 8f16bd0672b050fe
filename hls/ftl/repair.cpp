#include "hls/ftl/repair.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/eviction.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/parity.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kScrubLooksPerStep = 48;

void begin_repair(Ftl& ftl, StripeId stripe, Members members) {
  ftl.repair.phase = RepairPhase::kBusy;
  ftl.repair.to_read = members;
  open_stripe(ftl, repair_task(ftl), begin_task(ftl, repair_task(ftl), ftl.striping.place(stripe)));
}

void ask_about_next_page(Ftl& ftl, PlaneId plane, BlockId id) {
  Block& block = edit_block(ftl, plane, id);
  const CardAddress address = owner_address(ftl, plane, page_in(ftl, id, block.scrubbed++));
  store_block(ftl, plane, id, block);
  ask(ftl, address, MemoryFor::kScrub, word_in_line(address));
  ftl.repair.phase = RepairPhase::kBusy;
}

// Goes some way through the blocks that GC has filled.
void look_for_unchecked_page(Ftl& ftl) {
  Scrub& scrub = ftl.scrub;
  for (const Turn turn : upto<kScrubLooksPerStep>(scrub.blocks_left)) {
    const Block& block = block_at(ftl, PlaneId(scrub.plane), BlockId(scrub.block));
    if (block.has_copies != 0 && block.scrubbed < block.written) {
      return ask_about_next_page(ftl, PlaneId(scrub.plane), BlockId(scrub.block));
    }
    --scrub.blocks_left;
    if (++scrub.block != ftl.config.blocks_per_plane) continue;
    scrub.block = 0;
    if (++scrub.plane == ftl.striping.planes) scrub.plane = 0;
  }
}

void scrub_found_page(Ftl& ftl) {
  const Division where = ftl.striping.by_width.split(raw(ftl.scrub.found));
  ftl.scrub.found = kNoMember;
  ++faults(ftl).scrubbed_pages;
  begin_repair(ftl, StripeId(where.quotient), bit(where.remainder));
}

void flush_for_repair(Ftl& ftl) {
  ftl.repair.phase = RepairPhase::kWantsFlush;
  ftl.flush_may_start = true;
}

// For a stripe that is being moved, and whose pages have all been read and found good.
void buffer_next_page(Ftl& ftl, Task& task) {
  const Members left =
      task.fetched & ftl.striping.data_members() & ~find_buffered(ftl, task.place.stripe).members();
  ftl.repair.phase = left == 0 ? RepairPhase::kWantsMove : RepairPhase::kWantsSlot;
  if (left == 0) return;
  task.wanted = bit(lowest(left));
  ftl.repair.crc = page_op(ftl, op_of(repair_task(ftl), lowest(left))).crc;
}

// The whole stripe has been read, and the CRCs that its parity lists.
void choose_page(Ftl& ftl, Task& task) {
  const std::uint32_t id = repair_task(ftl);
  const Members data = task.fetched & ftl.striping.data_members();
  if (task.bad == 0 && ftl.repair.parity_is_wrong) task.bad = ftl.striping.parity_member();
  if (task.bad == 0 && is_moving_stripe(ftl)) return buffer_next_page(ftl, task);
  const Members worn = task.bad != 0 ? task.bad : task.weak;
  const bool beyond_repair =
      data == 0 || (task.bad != 0 && !can_rebuild(ftl, task.fetched, task.bad));
  if (worn == 0 || beyond_repair) return end_repair(ftl, task);
  const Buffered buffered = find_buffered(ftl, task.place.stripe);
  const Members choices = ((worn & data) != 0 ? worn & data : data) & ~buffered.members();
  // The buffer has something newer than the worn page.
  if (choices == 0) return buffered.dirty != 0 ? flush_for_repair(ftl) : end_repair(ftl, task);
  const std::uint32_t position = lowest(choices);
  task.wanted = bit(position);
  if (task.bad != task.wanted) {
    ftl.repair.crc = page_op(ftl, op_of(id, position)).crc;
    ftl.repair.phase = RepairPhase::kWantsSlot;
    return;
  }
  ftl.repair.crc = task.listed_crc;
  const Members others = task.fetched & ~task.bad;
  XorJob job(count_of(others), scratch_page(ftl, op_of(id, position)), JobFor::kTask, id);
  for (const auto other : each(others)) job.add(ftl, scratch_page(ftl, op_of(id, other)));
  ++task.pending;
  task.phase = TaskPhase::kRegenerate;
}

// Copyback moves damage along with the page, so a block that it wrote to gets the benefit of the
// doubt.
void condemn_holder(Ftl& ftl, const Task& task, std::uint32_t position) {
  const PhysicalPage page = look_up(ftl, task, position);
  if (page == kUnmapped) return;
  Plane& plane = ftl.edit_plane(ftl.striping.plane_of(task.place, position));
  const BlockId holder = block_of(ftl, page);
  if (block_at(ftl, plane.id, holder).has_copies == 0 && can_spare_block(ftl, plane)) {
    condemn(ftl, plane, holder);
  }
}

}  // namespace

void step_repair(Ftl& ftl) {
  Repair& repair = ftl.repair;
  if (repair.phase == RepairPhase::kWantsSlot) {
    const Task& task = ftl.tasks[repair_task(ftl)];
    const std::uint32_t position = lowest(task.wanted);
    const std::uint32_t slot =
        prepare_slot(ftl, ftl.striping.page_of(task.place.stripe, position), false);
    repair.phase = RepairPhase::kBusy;
    return copy_page(ftl, scratch_page(ftl, op_of(repair_task(ftl), position)),
                     slot_page(ftl, slot), JobFor::kRepair, slot);
  }
  if (repair.phase == RepairPhase::kWantsMove) {
    Task& task = ftl.tasks.edit(repair_task(ftl));
    if (!is_wholly_buffered(ftl, task)) {
      // The stripe stays held: let go, it would be flushed before each new try.
      repair.phase = RepairPhase::kBusy;
      return read_for_repair(ftl, task);
    }
    if (finish_move(ftl, task)) end_repair(ftl, task);
    return;
  }
  if (!repair.waiting.empty()) return begin_repair(ftl, repair.waiting.pop(), ~Members{0});
  if (lap_is_due(ftl)) {
    const std::uint32_t stripe = continue_lap(ftl);
    if (stripe != kNone) begin_repair(ftl, StripeId(stripe), ~Members{0});
    return;
  }
  ftl.scrub.found != kNoMember ? scrub_found_page(ftl) : look_for_unchecked_page(ftl);
}

void take_scrubbed_owner(Ftl& ftl, std::uint32_t word, const MemoryResponse& response) {
  ftl.scrub.found = MemberId(response.data.word[word] - 1);
  ftl.repair.phase = RepairPhase::kIdle;
}

void read_for_repair(Ftl& ftl, Task& task) {
  const OpenStripe& open = ftl.open_stripes[task.open];
  task.version = open.version;
  task.bad = task.weak = 0;
  task.phase = TaskPhase::kFetch;
  ftl.repair.parity_is_wrong = false;
  fetch(ftl, repair_task(ftl), task, ftl.repair.to_read & open.mapped());
  if (task.pending != 0) return;
  if (is_moving_stripe(ftl)) return buffer_next_page(ftl, task);
  // A stripe that has just moved is in the buffer alone. A busy drive flushes it unasked.
  const bool can_flush =
      open.mapped() == 0 && open.users == 1 && has_room(ftl, ftl.groups[task.place.group]);
  can_flush ? flush_for_repair(ftl) : end_repair(ftl, task);
}

void advance_repair(Ftl& ftl, Task& task) {
  const OpenStripe& open = ftl.open_stripes[task.open];
  const bool read_part = task.fetched != open.mapped();
  if (task.version != open.version || (read_part && (task.bad | task.weak) != 0)) {
    ftl.repair.to_read = ~Members{0};
    return read_for_repair(ftl, task);
  }
  if (read_part) return end_repair(ftl, task);
  if (task.phase == TaskPhase::kRegenerate) {
    ftl.repair.phase = RepairPhase::kWantsSlot;
    return;
  }
  if (task.phase == TaskPhase::kFetch && (task.fetched & ftl.striping.parity_member()) != 0) {
    task.phase = TaskPhase::kCompare;
    ask_for_member_crcs(ftl, repair_task(ftl), task, task.fetched & ftl.striping.data_members());
  }
  if (task.pending == 0) choose_page(ftl, task);
}

// The host may have written or trimmed the page meanwhile, and then its word stands.
void repair_copied(Ftl& ftl, std::uint32_t slot, const KernelStatus& status) {
  Task& task = ftl.tasks.edit(repair_task(ftl));
  const bool is_good = status.code == KernelCode::kOk && status.value == ftl.repair.crc &&
                       task.version == ftl.open_stripes[task.open].version;
  const bool is_kept =
      is_good && (find_buffered(ftl, task.place.stripe).members() & task.wanted) == 0;
  is_kept ? make_durable(ftl, slot, ftl.slots.edit(slot), status.value) : free_slot(ftl, slot);
  if (is_good && task.bad == 0 && is_moving_stripe(ftl)) return buffer_next_page(ftl, task);
  if (!is_kept) return end_repair(ftl, task);
  flush_for_repair(ftl);
  if (task.bad == 0) {
    ++faults(ftl).refreshed_pages;
    return;
  }
  ++faults(ftl).repaired_pages;
  condemn_holder(ftl, task, lowest(task.bad));
}

void end_repair(Ftl& ftl, const Task& task) {
  close_stripe(ftl, task);
  ftl.repair.phase = RepairPhase::kIdle;
  if (is_moving_stripe(ftl)) ftl.flush_may_start = true;
  ftl.laps.held = kNone;
}

}  // namespace ftl
}  // namespace omniflash
