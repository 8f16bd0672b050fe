#include "hls/ftl/log/restart.hpp"

#include <cstddef>

#include "hls/ftl/health.hpp"
#include "hls/ftl/log/handles.hpp"
#include "hls/ftl/log/midas.hpp"
#include "hls/ftl/log/shares.hpp"
#include "hls/ftl/log/slots.hpp"
#include "hls/ftl/log/space.hpp"
#include "hls/ftl/log/tenancy.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kRecordsPerStep = 8;
constexpr std::uint32_t kRecordBytes = 32;
static_assert(sizeof(SuperblockRecord) == kRecordBytes && sizeof(BufferSlot) == kRecordBytes,
              "both are read alike");

void enter(Log& ftl, Restart stage) {
  ftl.restart = stage;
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
    ftl.dies.edit(number).dead =
        (ftl.recovery.reader.record<1>(offset).word[0] >> offset % 4 * 8 & 0xFFU) != 0;
  }
  ftl.recovery.reader.begin(ftl.at.checkpoints, offsetof(DurableTenancy, copies));
  enter(ftl, Restart::kMarks);
}

void take_marks(Log& ftl) {
  TenancyReader& reader = ftl.recovery.reader;
  const auto head = reader.record<3>(0);
  ftl.tenancy_copy = head.word[0] % 2;
  ftl.partition.along = head.word[1] != 0;
  ftl.swaps = head.word[2];
  for (const auto set : upto<kMaxSets>(ftl.geometry.sets)) {
    const auto mark = reader.record<2>(offsetof(DurableTenancy, marks) + set * sizeof(WearMark));
    ftl.sets.edit(set).mark = {mark.word[0], mark.word[1]};
  }
  reader.begin(copy_address(ftl.at, ftl.tenancy_copy), sizeof(DurableTenancy::Copy));
  enter(ftl, Restart::kTenancy);
}

// With a record that the controller cannot have left, every page can still be read.
void take_tenancy(Log& ftl) {
  const TenancyReader& reader = ftl.recovery.reader;
  Partition& partition = ftl.partition;
  bool is_sound = read_terms(ftl, reader, partition);
  partition.sets[0] = 0;
  for (const auto set : upto<kMaxSets>(ftl.geometry.sets)) {
    const std::uint32_t owner =
        reader.record<1>(sizeof(Tenancy) + set).word[0] >> set % 4 * 8 & 0xFFU;
    partition.sets[owner % kMaxTenants] |= set_bit(set);
    is_sound = is_sound && (owner == 0 || (owner < kMaxTenants &&
                                           partition.terms[owner].isolation >= Isolation::kDie));
  }
  Shares shares;
  if (is_sound && share_out(ftl.config, ftl.geometry, partition, shares) == Refusal::kNone) {
    keep_tenancy(ftl, reader);
  } else {
    partition = {{}, {first_sets(ftl.geometry.sets)}, partition.along};
    turn_read_only(ftl, ReadOnly::kDataPathFault);
  }
  start_tenants(ftl);
  enter(ftl, Restart::kSuperblocks);
}

void take_superblocks(Log& ftl) {
  Recovery& recovery = ftl.recovery;
  const std::uint32_t count = ftl.geometry.superblocks;
  if (!has_next_record(ftl, ftl.at.blocks, kRecordBytes, kPageBytes / kRecordBytes, count)) return;
  for (const Turn turn : upto<kRecordsPerStep>(recovery.run_end - recovery.next)) {
    const std::uint32_t number = recovery.next;
    adopt_superblock(ftl, number, record_from(next_record(ftl)), 0);
  }
  if (recovery.next != count) return;
  enter(ftl, ftl.sequence == 0 ? Restart::kSlots : Restart::kMap);
}

// An entry that the controller cannot have left becomes a lost page.
void take_entry(Log& ftl, LogicalPage page, std::uint32_t entry) {
  const Location where = location_in(entry);
  if (is_on_flash(where)) {
    const std::uint32_t number = ftl.geometry.superblock_of(unit_of(where));
    if (number < ftl.geometry.superblocks && ftl.superblocks[number].kept.members != 0) {
      add_valid(ftl, ftl.superblocks.edit(number), 1);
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
  if (recovery.next == count) enter(ftl, Restart::kSlots);
}

// A cut may have come between a slot's record and its entry, and the entry's word stands.
void take_slot_record(Log& ftl) {
  const std::uint32_t number = ftl.recovery.next;
  const Words<8> record = next_record(ftl);
  const std::uint32_t origin = record.word[5] & ~kWasMapped;
  BufferedPage& slot = ftl.buffered.edit(number);
  if (!slot.mapped) {
    const CardAddress address = ftl.at.slots + CardAddress{number} * kRecordBytes;
    if (origin != record.word[5])
      ftl.memory.write_word(address + offsetof(BufferSlot, unused), origin);
    return ftl.free_slots.usable.push(ftl.slot_links, number);
  }
  slot.crc = record.word[3];
  slot.from_gc = (origin & kFromGc) != 0;
  adopt_buffered(ftl, number, slot, origin >> kHandleShift);
  if (ftl.config.check_spares) store_slot(ftl, number, slot);
}

void take_slots(Log& ftl) {
  Recovery& recovery = ftl.recovery;
  const std::uint32_t count = ftl.config.buffer_pages;
  if (!has_next_record(ftl, ftl.at.slots, kRecordBytes, kPageBytes / kRecordBytes, count)) return;
  for (const Turn turn : upto<kRecordsPerStep>(recovery.run_end - recovery.next)) {
    take_slot_record(ftl);
  }
  if (recovery.next != count) return;
  enter(ftl, Restart::kConfirm);
  confirm(ftl, MemoryFor::kRecovered);
}

void number_dies(Log& ftl) {
  const Geometry& geometry = ftl.geometry;
  for (const auto number : upto<kMaxSets>(geometry.sets)) {
    DieSet& set = ftl.sets.edit(number);
    set.dead = set.erases = 0;
  }
  for (const auto number : upto<kMaxDies>(geometry.dies)) {
    const Division on_channel = geometry.by_channels.split(number);
    const Division seat = geometry.seat_of(number);
    Die& die = ftl.dies.edit(number);
    die.number = static_cast<std::uint16_t>(number);
    die.channel = static_cast<std::uint16_t>(on_channel.remainder);
    die.channel_bit = bit(on_channel.quotient);
    die.set = seat.quotient;
    die.member = seat.remainder;
    if (die.dead) ftl.sets.edit(die.set).dead |= bit(die.member);
  }
}

void start_tenant(Log& ftl, Tenant& tenant) {
  tenant.sets = home_of(ftl.partition, tenant.number);
  tenant.empties =
      tenant.number == 0 ? commons_is_buffered(ftl.partition) : tenant.share.pages == 0;
  tenant.clock = is_divided(ftl) ? 0 : ftl.lifetime.written_pages;
  tenant.most_groups = tenant.empties ? kFewestGroups : most_groups(tenant.share, ftl.geometry);
  tenant.handle_count = placement_handles(tenant.most_groups);
  share_out_groups(ftl, tenant);
  if (tenant.empties) tenant.most_gc_slots = tenant.most_host_slots = tenant.share.slots;
  start_midas(ftl, tenant);
}

}  // namespace

void forget_group(Log& ftl, std::uint32_t place) {
  ftl.placement.replace(place) = {};
  for (const auto set : upto<kMaxSets>(ftl.geometry.sets)) {
    ftl.open.replace(place * kMaxSets + set) = 0;
    if (place % kMaxGroups == 0) ftl.holdings.replace(place / kMaxGroups * kMaxSets + set) = {};
  }
}

void start_tenants(Log& ftl) {
  Shares shares;
  share_out(ftl.config, ftl.geometry, ftl.partition, shares);
  ftl.tenant_count = count_tenants(ftl.partition);
  ftl.geometry.along = ftl.partition.along;
  ftl.erases = ftl.occupied_slots = 0;
  ftl.swap_may_be_due = false;
  ftl.midas.tenant = kNone;
  ftl.midas.phase = Planning::kCurves;
  ftl.midas.cursor = 0;
  number_dies(ftl);
  for (const auto number : upto<kMaxTenants>()) {
    Tenant& tenant = ftl.tenants[number];
    tenant = {number, shares.of[number]};
    start_tenant(ftl, tenant);
  }
}

void adopt_buffered(Log& ftl, std::uint32_t number, BufferedPage& slot, std::uint32_t handle) {
  Tenant& tenant = ftl.tenants[owner_of(ftl, slot.page)];
  slot.tenant = static_cast<std::uint8_t>(tenant.number);
  slot.group =
      static_cast<std::uint8_t>(slot.from_gc ? kFirstGcGroup : use_handle(ftl, tenant, handle));
  occupy_slot(ftl, slot);
  ++tenant.mapped_slots;
  enqueue(ftl, number, slot);
}

bool step_restart(Log& ftl) {
  Recovery& recovery = ftl.recovery;
  if (recovery.reader.has_more_to_ask()) {
    recovery.reader.ask(ftl.memory, tag_for(MemoryFor::kRun, 0));
    return true;
  }
  if (!recovery.reader.has_arrived() || ftl.restart == Restart::kConfirm) return false;
  if (ftl.restart == Restart::kStart) {
    recovery.reader.begin(ftl.at.header, sizeof(DurableHeader));
    ftl.restart = Restart::kHeader;
  } else if (ftl.restart == Restart::kHeader) {
    take_header(ftl);
  } else if (ftl.restart == Restart::kMarks) {
    take_marks(ftl);
  } else if (ftl.restart == Restart::kTenancy) {
    take_tenancy(ftl);
  } else if (ftl.restart == Restart::kSuperblocks) {
    take_superblocks(ftl);
  } else {
    ftl.restart == Restart::kMap ? take_map_lines(ftl) : take_slots(ftl);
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
