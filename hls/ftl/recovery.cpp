#include "hls/ftl/recovery.hpp"

#include <cstddef>

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/laps.hpp"
#include "hls/ftl/scan.hpp"
#include "hls/ftl/stamps.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kRecordsPerStep = 32;
constexpr std::uint32_t kSlotsAdoptedPerStep = 2;

void begin_stage(Ftl& ftl, RecoveryStage stage) {
  ftl.recovery.stage = stage;
  ftl.recovery.next = ftl.recovery.run_end = 0;
}

// How many of a table's records the reader has, from `next` on. With none left, it fetches more.
template <std::uint32_t Bytes>
std::uint32_t records_at_hand(Recovery& recovery, CardAddress table, std::uint32_t records) {
  if (recovery.next != recovery.run_end) return recovery.run_end - recovery.next;
  const std::uint32_t count = fewer(records - recovery.next, (kPageBytes - kLineBytes) / Bytes);
  recovery.run_first = recovery.next;
  recovery.run_end += count;
  recovery.reader.begin(table + CardAddress{recovery.next} * Bytes, count * Bytes);
  return 0;
}

void take_header(Ftl& ftl) {
  load_header(ftl);
  if (ftl.config.upkeep) load_laps(ftl);
  const std::uint32_t stripe = ftl.recovery.unfinished.stripe_plus_one - 1;
  if (stripe >= ftl.striping.stripes) return begin_stage(ftl, RecoveryStage::kBlocks);
  Task& task = begin_task(ftl, trim_task(ftl), ftl.striping.place(StripeId(stripe)));
  open_stripe(ftl, trim_task(ftl), task);
  begin_stage(ftl, RecoveryStage::kStamps);
}

// The last change of stamps may not all have been stored. Returns false while it waits.
bool finish_stamping(Ftl& ftl) {
  const Task& task = ftl.tasks[trim_task(ftl)];
  if (!has_live_bit(ftl, ftl.live, task.place.stripe, MemoryFor::kLiveLine) || ftl.opened.empty()) {
    return false;
  }
  ftl.opened.pop(ftl.task_links);
  OpenStripe& open = ftl.open_stripes.edit(task.open);
  store_stamps(ftl, task, open, ftl.recovery.unfinished);
  set_live(ftl, open.stripe, open.stamped != 0);
  close_stripe(ftl, task);
  begin_stage(ftl, RecoveryStage::kBlocks);
  return true;
}

void load_blocks(Ftl& ftl) {
  Recovery& recovery = ftl.recovery;
  constexpr std::uint32_t kBytes = sizeof(Block);
  const std::uint32_t count = records_at_hand<kBytes>(recovery, ftl.at.blocks, ftl.sizes.blocks);
  for (const Turn turn : upto<kRecordsPerStep>(count)) {
#pragma HLS PIPELINE II = 1
    const std::uint32_t offset = (recovery.next - recovery.run_first) * kBytes;
    Block block = block_from(recovery.reader.record<kBytes / 4>(offset));
    if (!recovery.tables_are_given) block.valid = 0;
    if (block.opened > ftl.sequence) ftl.sequence = block.opened;
    ftl.blocks.replace(recovery.next++) = block;
  }
  if (recovery.next != ftl.sizes.blocks) return;
  if (!recovery.tables_are_given)
    recovery.scanning_planes = recovery.unstarted_planes = ftl.striping.planes;
  begin_stage(ftl, RecoveryStage::kScan);
}

// Writing goes on in a half-full block, unless a program in it was cut short, or it is needed whole
// to restore the reserve.
void sort_block(Ftl& ftl, Plane& plane, BlockId id) {
  const Block& block = block_at(ftl, plane.id, id);
  const bool has_room = block.claimed == block.written && block.written != 0 &&
                        block.written < ftl.config.pages_per_block;
  if (ftl.config.upkeep && block.has_copies != 0 && block.scrubbed < block.written) {
    ftl.scrub.blocks_left = ftl.sizes.blocks;
  }
  if (block.state != BlockState::kGood) {
    if (block.opened != 0) ++plane.failing_blocks;
    count_unusable(ftl, plane);
  } else if (block.opened == 0) {
    append_free_block(ftl, plane, id);
  } else if (has_room && block.valid != 0 && ftl.recovery.reopened < 2) {
    plane.open[ftl.recovery.reopened++] = id;
  }
}

void sort_blocks(Ftl& ftl) {
  Recovery& recovery = ftl.recovery;
  Plane& plane = ftl.planes.edit(recovery.plane);
  for (const Turn turn : upto<kRecordsPerStep>(ftl.config.blocks_per_plane - recovery.next)) {
    sort_block(ftl, plane, BlockId(recovery.next++));
  }
  if (recovery.next != ftl.config.blocks_per_plane) return;
  // Each writer gets its own kind of block back, where that can be told.
  if (recovery.reopened != 0 && block_at(ftl, plane.id, plane.open[0]).has_copies != 0) {
    const BlockId for_gc = plane.open[0];
    plane.open[raw(Writer::kHost)] = plane.open[1];
    plane.open[raw(Writer::kGc)] = for_gc;
  }
  ftl.planes_to_schedule.mark(recovery.plane);
  recovery.next = recovery.reopened = 0;
  if (++recovery.plane == ftl.striping.planes) begin_stage(ftl, RecoveryStage::kSlots);
}

void reload_slot(Ftl& ftl, std::uint32_t number, const Words<5>& record) {
  Slot& slot = ftl.slots.replace(number);
  slot = {record.pair(0), LogicalPage(record.word[2]), record.word[3], record.word[4] != 0, 0};
  if (slot.sequence > ftl.sequence) ftl.sequence = slot.sequence;
  ++ftl.occupied_slots;
  raw(slot.page) < ftl.config.capacity_pages ? adopt_slot(ftl, number, slot)
                                             : free_slot(ftl, number);
}

void reload_buffer(Ftl& ftl) {
  Recovery& recovery = ftl.recovery;
  constexpr std::uint32_t kBytes = sizeof(BufferSlot);
  const std::uint32_t count = records_at_hand<kBytes>(recovery, ftl.at.slots, ftl.sizes.slots);
  std::uint32_t adopted = 0;
  for (const Turn turn : upto<kRecordsPerStep>(count)) {
    const auto record = recovery.reader.record<5>((recovery.next - recovery.run_first) * kBytes);
    if (record.pair(0) == 0) {
      ftl.free_slots.usable.push(ftl.slot_links, recovery.next++);
      continue;
    }
    reload_slot(ftl, recovery.next++, record);
    if (++adopted == kSlotsAdoptedPerStep) break;
  }
  if (recovery.next != ftl.sizes.slots) return;
  confirm(ftl, MemoryFor::kRecovered);
  begin_stage(ftl, RecoveryStage::kConfirm);
}

bool scan_flash(Ftl& ftl) {
  Recovery& recovery = ftl.recovery;
  const bool more = continue_scan(ftl);
  if (!scan_has_ended(ftl)) return more;
  recovery.plane = 0;
  begin_stage(ftl, RecoveryStage::kSortBlocks);
  return true;
}

}  // namespace

bool step_recovery(Ftl& ftl) {
  Recovery& recovery = ftl.recovery;
  if (recovery.reader.has_more_to_ask()) {
    recovery.reader.ask(ftl.memory, tag_for(MemoryFor::kRun, 0));
    return true;
  }
  if (recovery.stage == RecoveryStage::kScan)
    return scan_flash(ftl) || recovery.reader.has_more_to_ask();
  if (!recovery.reader.has_arrived()) return false;
  switch (recovery.stage) {
    case RecoveryStage::kStart:
      recovery.reader.begin(ftl.at.header,
                            ftl.config.upkeep ? kLapsEnd : offsetof(DurableHeader, dead_planes));
      begin_stage(ftl, RecoveryStage::kHeader);
      break;
    case RecoveryStage::kHeader:
      take_header(ftl);
      break;
    case RecoveryStage::kStamps:
      return finish_stamping(ftl);
    case RecoveryStage::kBlocks:
      load_blocks(ftl);
      break;
    case RecoveryStage::kSortBlocks:
      sort_blocks(ftl);
      break;
    case RecoveryStage::kSlots:
      reload_buffer(ftl);
      break;
    case RecoveryStage::kScan:
    case RecoveryStage::kConfirm:
      return false;
  }
  return true;
}

}  // namespace ftl
}  // namespace omniflash
