#include "hls/ftl/log/entries.hpp"

#include "hls/ftl/log/host_reads.hpp"
#include "hls/ftl/log/midas.hpp"
#include "hls/ftl/log/slots.hpp"
#include "hls/ftl/log/sorting.hpp"
#include "hls/ftl/log/space.hpp"
#include "hls/ftl/requests.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kSlotsOfferedPerStep = 4;

constexpr std::uint32_t map_line_of(LogicalPage page) { return raw(page) / kLineWords; }

void fetch_line(Log& ftl, std::uint32_t number, MapOp& op) {
  op.version = ftl.recent_lines[map_line_of(op.page) % kRecentLines].version;
  ++op.awaited;
  ask(ftl, entry_address(ftl.at, op.page), MemoryFor::kMap, number);
}

void store_line(Log& ftl, LogicalPage page, const Line& line, WordSet changed) {
  RecentLine& recent = ftl.recent_lines.edit(map_line_of(page) % kRecentLines);
  recent = {line, map_line_of(page) + 1, recent.version + 1};
  ftl.memory.write_line(entry_address(ftl.at, page), line, changed);
}

void drop_copy(Log& ftl, Location old) {
  if (is_in_slot(old)) return unmap_slot(ftl, slot_of(old), ftl.buffered.edit(slot_of(old)));
  if (!is_on_flash(old)) return;
  const std::uint32_t number = ftl.geometry.superblock_of(unit_of(old));
  ftl.memory.write_word(owner_address(ftl.at, unit_of(old)), 0);
  invalidate(ftl, number, ftl.superblocks.edit(number));
}

// The new entry is written before the old copy is let go, so that any confirmation which that asks
// for covers it.
void replace_entry(Log& ftl, LogicalPage page, Line& line, std::uint32_t entry) {
  const std::uint32_t word = raw(page) % kLineWords;
  const Location old = location_in(line.word[word]);
  line.word[word] = entry;
  store_line(ftl, page, line, bit(word));
  drop_copy(ftl, old);
}

void map_slot(Log& ftl, std::uint32_t number, BufferedPage& slot, Line& line, std::uint32_t heat) {
  slot.heat = static_cast<std::uint8_t>(heat);
  slot.mapped = true;
  ++ftl.tenants[slot.tenant].mapped_slots;
  if (ftl.config.check_spares) store_slot(ftl, number, slot);
  replace_entry(ftl, slot.page, line, entry_for(in_slot(number), heat));
  enqueue(ftl, number, slot);
}

void apply_write(Log& ftl, const MapOp& op, Line& line) {
  BufferedPage& slot = ftl.buffered.edit(op.owner);
  Request& request = ftl.requests.edit(slot.request);
  const std::uint32_t id = slot.request;
  Tenant& tenant = ftl.tenants[slot.tenant];
  const std::uint32_t entry = line.word[raw(op.page) % kLineWords];
  const Location old = location_in(entry);
  const bool is_too_many = raw(old) < kFirstSlot && held_pages(tenant) >= tenant.share.pages;
  if (op.failed || is_too_many) {
    request.status = op.failed ? Status::kDataTransferError : Status::kCapacityExceeded;
    discard_slot(ftl, op.owner, slot);
  } else {
    const bool absorbed = is_in_slot(old) && ftl.buffered[slot_of(old)].queued;
    const Placing placing = place_write(ftl, tenant, op.page, entry, slot.group, absorbed);
    slot.group = static_cast<std::uint8_t>(placing.group);
    map_slot(ftl, op.owner, slot, line, placing.heat);
  }
  settle_request(ftl, id, request);
}

// GC's copy counts only if the page is still where GC found it.
void apply_move(Log& ftl, const MapOp& op, Line& line) {
  BufferedPage& slot = ftl.buffered.edit(op.owner);
  const std::uint32_t entry = line.word[raw(op.page) % kLineWords];
  const bool is_current = !op.failed && location_in(entry) == on_flash(slot.source);
  if (slot.is_sorted) let_go_of_source(ftl, slot.source);
  if (is_current && op.purpose == MapFor::kMove) {
    return map_slot(ftl, op.owner, slot, line, heat_in(entry));
  }
  if (is_current) replace_entry(ftl, op.page, line, entry_for(kLost, 0));
  discard_slot(ftl, op.owner, slot);
}

void apply_trim(Log& ftl, const MapOp& op, const Line& line) {
  Request& request = ftl.requests.edit(op.owner);
  const std::uint32_t first = raw(op.page) % kLineWords;
  const WordSet words = op.failed ? 0 : nonzero_words(line) & first_members(op.pages) << first;
  Tenant& tenant = ftl.tenants[owner_of(ftl, op.page)];
  Line cleared = line;
  for (const auto word : each(words)) cleared.word[word] = 0;
  if (words != 0) store_line(ftl, op.page, cleared, words);
  for (const auto word : each(words)) {
    note_trim(ftl, tenant, LogicalPage(raw(op.page) - first + word));
    drop_copy(ftl, location_in(line.word[word]));
  }
  if (op.failed) request.status = Status::kDataTransferError;
  settle_request(ftl, op.owner, request);
}

}  // namespace

// A slot's record must have landed before the map names the slot.
void push_map_op(Log& ftl, const MapOp& op) {
  const std::uint32_t number = ftl.end_map_op++ % kMapOps;
  MapOp& pushed = ftl.map_ops.replace(number);
  pushed = op;
  fetch_line(ftl, number, pushed);
  if (!ftl.config.check_spares || (op.purpose != MapFor::kWrite && op.purpose != MapFor::kMove)) {
    return;
  }
  store_slot(ftl, op.owner, ftl.buffered[op.owner]);
  ++pushed.awaited;
  confirm(ftl, MemoryFor::kContents, number);
}

void offer_filled_slots(Log& ftl) {
  for (const Turn turn : upto<kSlotsOfferedPerStep>(ftl.filled.length)) {
    if (!map_has_room(ftl)) return;
    const std::uint32_t number = ftl.filled.pop(ftl.slot_links);
    const BufferedPage& slot = ftl.buffered[number];
    const MapFor for_gc = slot.is_lost ? MapFor::kLose : MapFor::kMove;
    if (!slot.from_gc) --ftl.tenants[slot.tenant].filling_slots;
    push_map_op(ftl, {slot.from_gc ? for_gc : MapFor::kWrite, slot.page, 1, number});
  }
}

void take_map_response(Log& ftl, std::uint32_t number, const MemoryResponse& response,
                       bool is_line) {
  MapOp& op = ftl.map_ops.edit(number);
  if (is_line) ftl.fetched_lines.replace(number) = response.data;
  op.failed = op.failed || response.failed;
  if (--op.awaited == 0 && number == ftl.first_map_op % kMapOps) ftl.map_op_is_ready = true;
}

// A line that was written while it was on its way is taken from the chip, or else fetched again.
std::uint32_t apply_map_op(Log& ftl) {
  const std::uint32_t number = ftl.first_map_op % kMapOps;
  MapOp& op = ftl.map_ops.edit(number);
  const RecentLine& recent = ftl.recent_lines[map_line_of(op.page) % kRecentLines];
  Line line = ftl.fetched_lines[number];
  if (recent.number_plus_one == map_line_of(op.page) + 1) {
    line = recent.entries;
  } else if (recent.version != op.version) {
    ftl.map_op_is_ready = false;
    fetch_line(ftl, number, op);
    return 0;
  }
  const std::uint32_t pages = op.pages;
  if (op.purpose == MapFor::kRead) {
    route_reads(ftl, op, line);
  } else if (op.purpose == MapFor::kJudge) {
    judge_reads(ftl, op, line);
  } else if (op.purpose == MapFor::kWrite) {
    apply_write(ftl, op, line);
  } else if (op.purpose == MapFor::kTrim) {
    apply_trim(ftl, op, line);
  } else if (op.purpose == MapFor::kSort) {
    sort_pages(ftl, op, line);
  } else {
    apply_move(ftl, op, line);
  }
  ++ftl.first_map_op;
  ftl.map_op_is_ready =
      ftl.first_map_op != ftl.end_map_op && ftl.map_ops[ftl.first_map_op % kMapOps].awaited == 0;
  return pages;
}

void store_entry(Log& ftl, LogicalPage page, std::uint32_t entry) {
  RecentLine& recent = ftl.recent_lines.edit(map_line_of(page) % kRecentLines);
  ++recent.version;
  if (recent.number_plus_one == map_line_of(page) + 1) {
    recent.entries.word[raw(page) % kLineWords] = entry;
  }
  ftl.memory.write_word(entry_address(ftl.at, page), entry);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
