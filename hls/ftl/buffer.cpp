#include "hls/ftl/buffer.hpp"

#include "hls/common/memory.hpp"

namespace omniflash {
namespace ftl {
namespace {

std::uint32_t& bucket_of(const Ftl& ftl, StripeId stripe) {
  const std::uint64_t hash = std::uint32_t{raw(stripe) * 0x9E3779B1U};
  return ftl.tables.buckets[hash * bucket_count(ftl.config) >> 32U];
}

bool is_listed(const BufferedStripe& stripe) { return stripe.dirty != 0 && stripe.flushing == 0; }

StripeList& list_of(Ftl& ftl, const BufferedStripe& stripe) {
  Group& group = ftl.groups[stripe.place.group];
  const bool full = ftl.traits.tolerant_flush && stripe.dirty == ftl.striping.data_members();
  return full ? group.full : group.partial;
}

void enlist(Ftl& ftl, std::uint32_t entry) {
  BufferedStripe& stripe = ftl.tables.stripes[entry];
  StripeList& list = list_of(ftl, stripe);
  stripe.older = list.newest;
  stripe.newer = kNone;
  (list.newest == kNone ? list.oldest : ftl.tables.stripes[list.newest].newer) = entry;
  list.newest = entry;
  ftl.flush_may_start = true;
}

void delist(Ftl& ftl, std::uint32_t entry) {
  const BufferedStripe& stripe = ftl.tables.stripes[entry];
  StripeList& list = list_of(ftl, stripe);
  (stripe.older == kNone ? list.oldest : ftl.tables.stripes[stripe.older].newer) = stripe.newer;
  (stripe.newer == kNone ? list.newest : ftl.tables.stripes[stripe.newer].older) = stripe.older;
}

// There are as many entries as slots, so one is always free.
std::uint32_t add_buffered(Ftl& ftl, StripeId id) {
  FreeList& pool = ftl.free_stripes;
  const std::uint32_t entry = pool.returned == kNone ? pool.unused++ : pool.returned;
  BufferedStripe& stripe = ftl.tables.stripes[entry];
  if (entry == pool.returned) pool.returned = stripe.next_in_bucket;
  std::uint32_t& bucket = bucket_of(ftl, id);
  stripe = {ftl.striping.place(id), 0, 0, kNone, bucket, kNone, kNone, 0};
  bucket = entry + 1;
  return entry;
}

void remove_buffered(Ftl& ftl, std::uint32_t entry) {
  BufferedStripe& stripe = ftl.tables.stripes[entry];
  std::uint32_t& bucket = bucket_of(ftl, stripe.place.stripe);
  if (bucket == entry + 1) bucket = stripe.next_in_bucket;
  for (std::uint32_t link = bucket; link != 0;) {
#pragma HLS LOOP_TRIPCOUNT max = 4
    BufferedStripe& other = ftl.tables.stripes[link - 1];
    if (other.next_in_bucket == entry + 1) other.next_in_bucket = stripe.next_in_bucket;
    link = other.next_in_bucket;
  }
  stripe.next_in_bucket = ftl.free_stripes.returned;
  ftl.free_stripes.returned = entry;
}

std::uint32_t take_slot(Ftl& ftl) {
  FreeList& pool = ftl.free_slots;
  ++ftl.occupied_slots;
  if (pool.returned == kNone) return pool.unused++;
  const std::uint32_t slot = pool.returned;
  pool.returned = ftl.tables.slots[slot].link;
  return slot;
}

}  // namespace

std::uint32_t find_buffered(const Ftl& ftl, StripeId stripe) {
  std::uint32_t link = bucket_of(ftl, stripe);
  while (link != 0 && ftl.tables.stripes[link - 1].place.stripe != stripe) {
#pragma HLS LOOP_TRIPCOUNT max = 4
    link = ftl.tables.stripes[link - 1].next_in_bucket;
  }
  return link - 1;
}

Members buffered_members(const Ftl& ftl, StripeId stripe) {
  const std::uint32_t entry = find_buffered(ftl, stripe);
  return entry == kNone ? 0 : ftl.tables.stripes[entry].dirty | ftl.tables.stripes[entry].flushing;
}

std::uint32_t newest_slot(const Ftl& ftl, std::uint32_t entry, std::uint32_t position) {
  const bool dirty = (ftl.tables.stripes[entry].dirty & bit(position)) != 0;
  return dirty ? dirty_slot(ftl, entry, position) : flushing_slot(ftl, entry, position);
}

std::uint32_t prepare_slot(Ftl& ftl, StripeId stripe, std::uint32_t position, bool trimmed) {
  const std::uint32_t slot = take_slot(ftl);
  BufferSlot& record = ftl.tables.slots[slot];
  record.page = ftl.striping.page_of(stripe, position);
  record.trimmed = trimmed ? 1 : 0;
  return slot;
}

void make_durable(Ftl& ftl, std::uint32_t slot) {
  const std::uint64_t sequence = next_sequence(ftl);
  ftl.tables.slots[slot].check = check_of(ftl.tables.slots[slot], sequence);
  order_stores();
  ftl.tables.slots[slot].sequence = sequence;
  adopt_slot(ftl, slot);
}

void free_slot(Ftl& ftl, std::uint32_t slot) {
  order_stores();
  ftl.tables.slots[slot].sequence = 0;
  order_stores();
  ftl.tables.slots[slot].link = ftl.free_slots.returned;
  ftl.free_slots.returned = slot;
  --ftl.occupied_slots;
}

void adopt_slot(Ftl& ftl, std::uint32_t slot) {
  const BufferSlot& record = ftl.tables.slots[slot];
  const StripeId id = ftl.striping.stripe_of(record.page);
  const std::uint32_t position = raw(record.page) - raw(ftl.striping.page_of(id, 0));
  std::uint32_t entry = find_buffered(ftl, id);
  if (entry == kNone) entry = add_buffered(ftl, id);
  BufferedStripe& stripe = ftl.tables.stripes[entry];
  std::uint32_t& current = dirty_slot(ftl, entry, position);
  if ((stripe.dirty & bit(position)) != 0) {
    if (ftl.tables.slots[current].sequence > record.sequence) return free_slot(ftl, slot);
    free_slot(ftl, current);
  }
  if (is_listed(stripe)) delist(ftl, entry);
  current = slot;
  stripe.dirty |= bit(position);
  stripe.written_at = record.sequence;
  if (is_listed(stripe)) enlist(ftl, entry);
}

void freeze(Ftl& ftl, std::uint32_t entry) {
  delist(ftl, entry);
  BufferedStripe& stripe = ftl.tables.stripes[entry];
  for (const auto position : each(stripe.dirty)) {
    flushing_slot(ftl, entry, position) = dirty_slot(ftl, entry, position);
  }
  stripe.flushing = stripe.dirty;
  stripe.dirty = 0;
}

void release_flushed(Ftl& ftl, std::uint32_t entry) {
  BufferedStripe& stripe = ftl.tables.stripes[entry];
  for (const auto position : each(stripe.flushing)) {
    free_slot(ftl, flushing_slot(ftl, entry, position));
  }
  stripe.flushing = 0;
  if (stripe.dirty != 0) return enlist(ftl, entry);
  remove_buffered(ftl, entry);
}

}  // namespace ftl
}  // namespace omniflash
