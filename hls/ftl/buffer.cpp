#include "hls/ftl/buffer.hpp"

#include "hls/ftl/card_memory.hpp"

namespace omniflash {
namespace ftl {
namespace {

std::uint32_t bucket_of(const Ftl& ftl, StripeId stripe) {
  const std::uint64_t hash = std::uint32_t{raw(stripe) * 0x9E3779B1U};
  return high_word(hash * ftl.sizes.buckets);
}

std::uint32_t dirty_index(const Ftl& ftl, std::uint32_t entry, std::uint32_t position) {
  return entry * ftl.striping.data + position;
}

CardAddress slot_address(const Ftl& ftl, std::uint32_t number) {
  return ftl.at.slots + CardAddress{number} * sizeof(BufferSlot);
}

std::uint32_t list_for(const Ftl& ftl, const BufferedStripe& stripe) {
  const bool full = ftl.traits.tolerant_flush && stripe.dirty == ftl.striping.data_members();
  return full ? kFullStripes : kPartialStripes;
}

void enlist(Ftl& ftl, Group& group, std::uint32_t entry, BufferedStripe& stripe) {
  StripeList& list = group.lists[list_for(ftl, stripe)];
  stripe.older = list.newest;
  stripe.newer = kNone;
  if (list.newest == kNone) {
    list.oldest = entry;
  } else {
    ftl.stripes.edit(list.newest).newer = entry;
  }
  list.newest = entry;
  ftl.flush_may_start = true;
}

void delist(Ftl& ftl, Group& group, const BufferedStripe& stripe) {
  StripeList& list = group.lists[list_for(ftl, stripe)];
  if (stripe.older == kNone) {
    list.oldest = stripe.newer;
  } else {
    ftl.stripes.edit(stripe.older).newer = stripe.newer;
  }
  if (stripe.newer == kNone) {
    list.newest = stripe.older;
  } else {
    ftl.stripes.edit(stripe.newer).older = stripe.older;
  }
}

// There are as many entries as slots, so one is always free.
std::uint32_t add_buffered(Ftl& ftl, StripeId id) {
  const std::uint32_t entry = ftl.free_stripes.take(ftl.stripe_links);
  std::uint32_t& bucket = ftl.buckets.edit(bucket_of(ftl, id));
  ftl.stripes.replace(entry) = {ftl.striping.place(id), 0, 0, kNone, bucket, kNone, kNone, 0};
  bucket = entry + 1;
  return entry;
}

void remove_buffered(Ftl& ftl, std::uint32_t entry, const BufferedStripe& stripe) {
  ftl.free_stripes.give_back(ftl.stripe_links, entry);
  std::uint32_t& bucket = ftl.buckets.edit(bucket_of(ftl, stripe.place.stripe));
  if (bucket == entry + 1) {
    bucket = stripe.next_in_bucket;
    return;
  }
  std::uint32_t link = bucket;
  for (const Turn turn : upto<kMaxSlots>()) {
    BufferedStripe& other = ftl.stripes.edit(link - 1);
    link = other.next_in_bucket;
    if (link != entry + 1) continue;
    other.next_in_bucket = stripe.next_in_bucket;
    return;
  }
}

}  // namespace

// There are more buckets than stripes, so a chain seldom has more than two.
Buffered find_buffered(const Ftl& ftl, StripeId id) {
  std::uint32_t link = ftl.buckets[bucket_of(ftl, id)];
  if (link == 0) return {};
  for (const Turn turn : upto<kMaxSlots>()) {
    const BufferedStripe& stripe = ftl.stripes[link - 1];
    if (stripe.place.stripe == id) return {link - 1, stripe.dirty, stripe.flushing, stripe.flush};
    link = stripe.next_in_bucket;
    if (link == 0) break;
  }
  return {};
}

std::uint32_t newest_slot(const Ftl& ftl, const Buffered& buffered, std::uint32_t position) {
  if ((buffered.dirty & bit(position)) == 0) {
    return page_op(ftl, op_of(buffered.flush, position)).slot;
  }
  return ftl.dirty_slots[dirty_index(ftl, buffered.entry, position)];
}

std::uint32_t prepare_slot(Ftl& ftl, LogicalPage page, bool trimmed, std::uint32_t request) {
  const std::uint32_t number = ftl.free_slots.usable.pop(ftl.slot_links);
  ++ftl.occupied_slots;
  ftl.slots.replace(number) = {0, page, 0, trimmed, static_cast<std::uint8_t>(request)};
  return number;
}

void make_durable(Ftl& ftl, std::uint32_t number, Slot& slot, std::uint32_t crc) {
  slot.crc = crc;
  slot.sequence = next_sequence(ftl);
  const BufferSlot record{slot.sequence, slot.page, crc, slot.trimmed ? 1U : 0U, 0, 0};
  const std::uint64_t check = check_of(record, slot.sequence);
  ftl.memory.write(slot_address(ftl, number),
                   Words<8>{{low_word(slot.sequence), high_word(slot.sequence), raw(slot.page), crc,
                             record.trimmed, 0, low_word(check), high_word(check)}});
  adopt_slot(ftl, number, slot);
}

void adopt_slot(Ftl& ftl, std::uint32_t number, const Slot& slot) {
  const Division where = ftl.striping.by_data.split(raw(slot.page));
  std::uint32_t entry = find_buffered(ftl, StripeId(where.quotient)).entry;
  if (entry == kNone) entry = add_buffered(ftl, StripeId(where.quotient));
  BufferedStripe& stripe = ftl.stripes.edit(entry);
  const std::uint32_t index = dirty_index(ftl, entry, where.remainder);
  if ((stripe.dirty & bit(where.remainder)) != 0) {
    const std::uint32_t current = ftl.dirty_slots[index];
    if (ftl.slots[current].sequence > slot.sequence) return free_slot(ftl, number);
    fence(ftl, Fence::kNewSlotBeforeOld);
    free_slot(ftl, current);
  }
  Group& group = ftl.groups.edit(stripe.place.group);
  if (is_listed(stripe)) delist(ftl, group, stripe);
  ftl.dirty_slots.replace(index) = number;
  stripe.dirty |= bit(where.remainder);
  stripe.written_at = slot.sequence;
  if (is_listed(stripe)) enlist(ftl, group, entry, stripe);
}

void follow_stripe(Ftl& ftl, StripeId id) {
  const std::uint32_t entry = find_buffered(ftl, id).entry;
  if (entry == kNone) return;
  BufferedStripe& stripe = ftl.stripes.edit(entry);
  delist(ftl, ftl.groups.edit(stripe.place.group), stripe);
  stripe.place = ftl.striping.place(id);
  enlist(ftl, ftl.groups.edit(stripe.place.group), entry, stripe);
}

void free_slot(Ftl& ftl, std::uint32_t number) {
  ftl.memory.write(slot_address(ftl, number), Words<2>{});
  ftl.free_slots.freed.push(ftl.slot_links, number);
  --ftl.occupied_slots;
}

void reclaim_slots(Ftl& ftl) {
  const FreeSlots& slots = ftl.free_slots;
  if (slots.usable.empty() && slots.cooling.empty() && !slots.freed.empty()) {
    confirm(ftl, MemoryFor::kSlots);
  }
}

// They are used again first, which keeps a lightly used buffer small.
void release_cooled_slots(Ftl& ftl) {
  FreeSlots& slots = ftl.free_slots;
  if (++ftl.confirmations_heard != slots.cooled_by || slots.cooling.empty()) return;
  slots.cooling.append(ftl.slot_links, slots.usable);
  slots.usable = slots.cooling;
  slots.cooling = {};
}

Members freeze(Ftl& ftl, std::uint32_t entry, BufferedStripe& stripe, std::uint32_t id) {
  delist(ftl, ftl.groups.edit(stripe.place.group), stripe);
  Members holding = 0;
  for (const auto position : each(stripe.dirty)) {
    const std::uint32_t number = ftl.dirty_slots[dirty_index(ftl, entry, position)];
    const Slot& slot = ftl.slots[number];
    ftl.page_ops.replace(scratch_index(ftl, op_of(id, position))) = {number, slot.crc, kUnmapped};
    if (!slot.trimmed) holding |= bit(position);
  }
  stripe.flush = id;
  stripe.flushing = stripe.dirty;
  stripe.dirty = 0;
  return holding;
}

void release_flushed(Ftl& ftl, std::uint32_t entry) {
  BufferedStripe& stripe = ftl.stripes.edit(entry);
  for (const auto position : each(stripe.flushing)) {
    free_slot(ftl, page_op(ftl, op_of(stripe.flush, position)).slot);
  }
  stripe.flushing = 0;
  if (stripe.dirty != 0) return enlist(ftl, ftl.groups.edit(stripe.place.group), entry, stripe);
  remove_buffered(ftl, entry, stripe);
}

}  // namespace ftl
}  // namespace omniflash
