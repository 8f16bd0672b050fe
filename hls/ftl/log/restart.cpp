#include "hls/ftl/log/restart.hpp"

#include <cstddef>

#include "hls/ftl/log/handles.hpp"
#include "hls/ftl/log/midas.hpp"
#include "hls/ftl/log/slots.hpp"
#include "hls/ftl/log/space.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kRecordsPerStep = 8;
constexpr std::uint32_t kRecordBytes = 32;
static_assert(sizeof(SuperblockRecord) == kRecordBytes && sizeof(BufferSlot) == kRecordBytes,
              "both are read alike");

void enter(Log& ftl, RecoveryStage stage) {
  ftl.recovery.stage = stage;
  ftl.recovery.next = ftl.recovery.run_first = ftl.recovery.run_end = 0;
}

// Whether the reader has the next of a table's records. If not, it is asked for a page of them.
bool has_next_record(Log& ftl, CardAddress table, std::uint32_t bytes, std::uint32_t per_page,
                     std::uint32_t count) {
  Recovery& recovery = ftl.recovery;
  if (recovery.next != recovery.run_end) return true;
  recovery.run_first = recovery.next;
  recovery.run_end = fewer(count, recovery.next + per_page);
  recovery.reader.begin(table + CardAddress{recovery.next} * bytes,
                        (recovery.run_end - recovery.next) * bytes);
  return false;
}

Words<8> next_record(Log& ftl) {
  Recovery& recovery = ftl.recovery;
  return recovery.reader.record<8>((recovery.next++ - recovery.run_first) * kRecordBytes);
}

void take_header(Log& ftl) {
  load_header(ftl);
  for (const auto number : upto<kMaxDies>(ftl.geometry.dies)) {
    const std::uint32_t offset = offsetof(DurableHeader, dead_planes) + number;
    if ((ftl.recovery.reader.record<1>(offset).word[0] >> offset % 4 * 8 & 0xFFU) == 0) continue;
    Die& die = ftl.dies.edit(number);
    die.dead = true;
    ftl.sets.edit(die.set).dead |= bit(die.member);
  }
  start_midas(ftl);
  enter(ftl, RecoveryStage::kBlocks);
}

void take_superblocks(Log& ftl) {
  Recovery& recovery = ftl.recovery;
  const std::uint32_t count = ftl.geometry.superblocks;
  if (!has_next_record(ftl, ftl.at.blocks, kRecordBytes, kPageBytes / kRecordBytes, count)) return;
  for (const Turn turn : upto<kRecordsPerStep>(recovery.run_end - recovery.next)) {
    const std::uint32_t number = recovery.next;
    const SuperblockRecord record = record_from(next_record(ftl));
    adopt_superblock(ftl, number, record);
    const Members dead = ftl.sets[ftl.superblocks[number].set].dead;
    if (record.suspect != 0 || (record.members & dead) != 0) ftl.victims.repairs_due = true;
  }
  if (recovery.next != count) return;
  enter(ftl, ftl.sequence == 0 ? RecoveryStage::kSlots : RecoveryStage::kScan);
}

// An entry that the controller cannot have left becomes a lost page.
void take_entry(Log& ftl, LogicalPage page, std::uint32_t entry) {
  const Location where = location_in(entry);
  if (is_on_flash(where)) {
    const std::uint32_t number = ftl.geometry.superblock_of(unit_of(where));
    if (number < ftl.geometry.superblocks && ftl.superblocks[number].kept.members != 0) {
      ++ftl.superblocks.edit(number).valid;
      ++ftl.valid_pages;
      return ftl.memory.write_word(owner_address(ftl.at, unit_of(where)), raw(page) + 1);
    }
  } else if (!is_in_slot(where)) {
    return;
  } else if (slot_of(where) < ftl.config.buffer_pages && !ftl.buffered[slot_of(where)].mapped) {
    BufferedPage& slot = ftl.buffered.edit(slot_of(where));
    slot.page = page;
    slot.heat = static_cast<std::uint8_t>(heat_in(entry));
    slot.mapped = true;
    return;
  }
  ftl.memory.write_word(entry_address(ftl.at, page), entry_for(kLost, 0));
}

// It goes on to the first line that holds anything.
void take_map_lines(Log& ftl) {
  Recovery& recovery = ftl.recovery;
  const std::uint32_t count = (ftl.config.capacity_pages + kLineWords - 1) / kLineWords;
  if (!has_next_record(ftl, ftl.at.stamps, kLineBytes, kPageBytes / kLineBytes, count)) return;
  for (const Turn turn : upto<4 * kRecordsPerStep>(recovery.run_end - recovery.next)) {
    const std::uint32_t first = recovery.next * kLineWords;
    const auto line =
        recovery.reader.record<kLineWords>((recovery.next++ - recovery.run_first) * kLineBytes);
    WordSet used = 0;
    for (unsigned word = 0; word < kLineWords; ++word) {
#pragma HLS UNROLL
      used |= line.word[word] != 0 && first + word < ftl.config.capacity_pages ? bit(word) : 0;
    }
    for (const auto word : each(used)) take_entry(ftl, LogicalPage(first + word), line.word[word]);
    if (used != 0) break;
  }
  if (recovery.next == count) enter(ftl, RecoveryStage::kSlots);
}

void take_slot_record(Log& ftl) {
  const std::uint32_t number = ftl.recovery.next;
  const Words<8> record = next_record(ftl);
  BufferedPage& slot = ftl.buffered.edit(number);
  if (!slot.mapped) return ftl.free_slots.usable.push(ftl.slot_links, number);
  slot.crc = record.word[3];
  slot.from_gc = (record.word[5] & kFromGc) != 0;
  slot.group = static_cast<std::uint8_t>(
      slot.from_gc ? kFirstGcGroup : use_handle(ftl, record.word[5] >> kHandleShift));
  slot.holds = 1;
  ++ftl.occupied_slots;
  ++ftl.unplaced;
  if (slot.from_gc) ++ftl.gc_slots;
  enqueue(ftl, number, slot);
}

void take_slots(Log& ftl) {
  Recovery& recovery = ftl.recovery;
  const std::uint32_t count = ftl.config.buffer_pages;
  if (!has_next_record(ftl, ftl.at.slots, kRecordBytes, kPageBytes / kRecordBytes, count)) return;
  for (const Turn turn : upto<kRecordsPerStep>(recovery.run_end - recovery.next)) {
    take_slot_record(ftl);
  }
  if (recovery.next != count) return;
  enter(ftl, RecoveryStage::kConfirm);
  confirm(ftl, MemoryFor::kRecovered);
}

}  // namespace

bool step_restart(Log& ftl) {
  Recovery& recovery = ftl.recovery;
  if (recovery.reader.has_more_to_ask()) {
    recovery.reader.ask(ftl.memory, tag_for(MemoryFor::kRun, 0));
    return true;
  }
  if (!recovery.reader.has_arrived() || recovery.stage == RecoveryStage::kConfirm) return false;
  if (recovery.stage == RecoveryStage::kStart) {
    recovery.reader.begin(ftl.at.header, sizeof(DurableHeader));
    recovery.stage = RecoveryStage::kHeader;
  } else if (recovery.stage == RecoveryStage::kHeader) {
    take_header(ftl);
  } else if (recovery.stage == RecoveryStage::kBlocks) {
    take_superblocks(ftl);
  } else {
    recovery.stage == RecoveryStage::kScan ? take_map_lines(ftl) : take_slots(ftl);
  }
  return true;
}

void begin_serving(Log& ftl) {
  for (const auto slot : upto<kMaxBufferSlots>(ftl.config.buffer_pages)) {
    ftl.free_slots.usable.push(ftl.slot_links, slot);
  }
  ftl.mode = Mode::kServing;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
