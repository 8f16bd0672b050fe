#include "hls/ftl/log/slots.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

// A page of GC's may still name a group that the chain has given up for a handle.
std::uint32_t queue_of(const Tenant& tenant, const BufferedPage& slot) {
  return slot.from_gc ? fewer(slot.group, tenant.group_count - 1) : slot.group;
}

}  // namespace

void occupy_slot(Log& ftl, BufferedPage& slot) {
  Tenant& tenant = ftl.tenants[slot.tenant];
  slot.holds = 1;
  ++ftl.occupied_slots;
  ++tenant.slots;
  ++tenant.unplaced;
  if (slot.from_gc) ++tenant.gc_slots;
}

std::uint32_t take_slot(Log& ftl, const BufferedPage& page) {
  const std::uint32_t number = ftl.free_slots.usable.pop(ftl.slot_links);
  BufferedPage& slot = ftl.buffered.replace(number);
  slot = page;
  occupy_slot(ftl, slot);
  return number;
}

// It is used again only once the entry that replaced it in the map has landed.
void release_slot(Log& ftl, std::uint32_t number, BufferedPage& slot) {
  if (--slot.holds != 0) return;
  Tenant& tenant = ftl.tenants[slot.tenant];
  --ftl.occupied_slots;
  --tenant.slots;
  if (slot.from_gc) --tenant.gc_slots;
  ftl.free_slots.freed.push(ftl.slot_links, number);
}

void discard_slot(Log& ftl, std::uint32_t number, BufferedPage& slot) {
  --ftl.tenants[slot.tenant].unplaced;
  release_slot(ftl, number, slot);
}

// The record is never cleared: it counts only while the map names the slot.
void store_slot(Log& ftl, std::uint32_t number, const BufferedPage& slot) {
  const std::uint64_t sequence = next_sequence(ftl);
  const std::uint64_t check = check_of({0, slot.page, slot.crc}, sequence);
  const std::uint32_t origin = slot.from_gc ? kFromGc : handle_of_group(slot.group) << kHandleShift;
  ftl.memory.write(
      ftl.at.slots + CardAddress{number} * sizeof(BufferSlot),
      Words<8>{{low_word(sequence), high_word(sequence), raw(slot.page), slot.crc, 0,
                origin | (slot.mapped ? kWasMapped : 0), low_word(check), high_word(check)}});
  // Recovery takes a drive whose sequence is zero for a new one.
  if (sequence == 1) store_header(ftl);
}

void enqueue(Log& ftl, std::uint32_t number, BufferedPage& slot) {
  Tenant& tenant = ftl.tenants[slot.tenant];
  const std::uint32_t queue = queue_of(tenant, slot);
  PlacementGroup& group = ftl.placement.edit(group_at(tenant, queue));
  slot.queued = true;
  slot.older = group.newest;
  slot.newer = kNone;
  if (group.newest == kNone) {
    group.oldest = number;
  } else {
    ftl.buffered.edit(group.newest).newer = number;
  }
  group.newest = number;
  if (++group.queued >= ftl.geometry.stripe_data) tenant.full_groups |= bit(queue);
}

void dequeue(Log& ftl, BufferedPage& slot) {
  Tenant& tenant = ftl.tenants[slot.tenant];
  const std::uint32_t queue = queue_of(tenant, slot);
  PlacementGroup& group = ftl.placement.edit(group_at(tenant, queue));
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
  --tenant.unplaced;
  if (--group.queued < ftl.geometry.stripe_data) tenant.full_groups &= ~bit(queue);
}

void join_queues(Log& ftl, Tenant& tenant, std::uint32_t to, std::uint32_t from) {
  const PlacementGroup tail = ftl.placement[group_at(tenant, from)];
  if (tail.queued == 0) return;
  ftl.placement.replace(group_at(tenant, from)) = {kNone,     kNone,       0,
                                                   tail.open, tail.closed, tail.room};
  tenant.full_groups &= ~bit(from);
  PlacementGroup& group = ftl.placement.edit(group_at(tenant, to));
  ftl.buffered.edit(tail.oldest).older = group.newest;
  if (group.newest == kNone) {
    group.oldest = tail.oldest;
  } else {
    ftl.buffered.edit(group.newest).newer = tail.oldest;
  }
  group.newest = tail.newest;
  group.queued += tail.queued;
  if (group.queued >= ftl.geometry.stripe_data) tenant.full_groups |= bit(to);
}

void unmap_slot(Log& ftl, std::uint32_t number, BufferedPage& slot) {
  if (slot.queued) dequeue(ftl, slot);
  slot.mapped = false;
  --ftl.tenants[slot.tenant].mapped_slots;
  release_slot(ftl, number, slot);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
