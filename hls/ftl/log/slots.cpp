#include "hls/ftl/log/slots.hpp"

namespace omniflash {
namespace ftl {
namespace log {

std::uint32_t take_slot(Log& ftl, const BufferedPage& page) {
  const std::uint32_t number = ftl.free_slots.usable.pop(ftl.slot_links);
  BufferedPage& slot = ftl.buffered.replace(number);
  slot = page;
  slot.holds = 1;
  ++ftl.occupied_slots;
  ++ftl.unplaced;
  if (page.from_gc) ++ftl.gc_slots;
  return number;
}

// It is used again only once the entry that replaced it in the map has landed.
void release_slot(Log& ftl, std::uint32_t number, BufferedPage& slot) {
  if (--slot.holds != 0) return;
  --ftl.occupied_slots;
  if (slot.from_gc) --ftl.gc_slots;
  ftl.free_slots.freed.push(ftl.slot_links, number);
}

void discard_slot(Log& ftl, std::uint32_t number, BufferedPage& slot) {
  --ftl.unplaced;
  release_slot(ftl, number, slot);
}

// The record is never cleared: it counts only while the map names the slot.
void store_slot(Log& ftl, std::uint32_t number, const BufferedPage& slot) {
  const std::uint64_t sequence = next_sequence(ftl);
  const std::uint64_t check = check_of({0, slot.page, slot.crc}, sequence);
  ftl.memory.write(ftl.at.slots + CardAddress{number} * sizeof(BufferSlot),
                   Words<8>{{low_word(sequence), high_word(sequence), raw(slot.page), slot.crc, 0,
                             slot.from_gc ? 1U : 0U, low_word(check), high_word(check)}});
  // Recovery takes a drive whose sequence is zero for a new one.
  if (sequence == 1) store_header(ftl);
}

void enqueue(Log& ftl, std::uint32_t number, BufferedPage& slot) {
  PlacementGroup& group = ftl.placement.edit(slot.group);
  slot.queued = true;
  slot.older = group.newest;
  slot.newer = kNone;
  if (group.newest == kNone) {
    group.oldest = number;
  } else {
    ftl.buffered.edit(group.newest).newer = number;
  }
  group.newest = number;
  if (++group.queued >= ftl.geometry.stripe_data) ftl.full_groups |= bit(slot.group);
}

void dequeue(Log& ftl, BufferedPage& slot) {
  PlacementGroup& group = ftl.placement.edit(slot.group);
  slot.queued = false;
  if (slot.older == kNone) {
    group.oldest = slot.newer;
  } else {
    ftl.buffered.edit(slot.older).newer = slot.newer;
  }
  if (slot.newer == kNone) {
    group.newest = slot.older;
  } else {
    ftl.buffered.edit(slot.newer).older = slot.older;
  }
  --ftl.unplaced;
  if (--group.queued < ftl.geometry.stripe_data) ftl.full_groups &= ~bit(slot.group);
}

void unmap_slot(Log& ftl, std::uint32_t number, BufferedPage& slot) {
  if (slot.queued) dequeue(ftl, slot);
  slot.mapped = false;
  release_slot(ftl, number, slot);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
