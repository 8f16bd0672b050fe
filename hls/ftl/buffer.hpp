// The write buffer: pages in capacitor-backed RAM, grouped by stripe, with their index on chip. A
// stripe with dirty pages and no flush under way waits in one of its group's lists, oldest first.
#pragma once

#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {

inline CardAddress slot_page(const Ftl& ftl, std::uint32_t slot) {
  return ftl.at.buffer + std::uint64_t{slot} * kPageBytes;
}

inline bool is_listed(const BufferedStripe& stripe) {
  return stripe.dirty != 0 && stripe.flushing == 0;
}

// What the buffer has of a stripe.
struct Buffered {
  Members members() const { return dirty | flushing; }

  std::uint32_t entry = kNone;  // its BufferedStripe
  Members dirty = 0;
  Members flushing = 0;
  std::uint32_t flush = kNone;
};

Buffered find_buffered(const Ftl& ftl, StripeId stripe);
// The slot with the newest copy of a position that is dirty or flushing.
std::uint32_t newest_slot(const Ftl& ftl, const Buffered& buffered, std::uint32_t position);

inline std::uint32_t usable_slots(const Ftl& ftl) { return ftl.free_slots.usable.length; }
// Takes a usable slot for a page. It counts for nothing until it is made durable.
std::uint32_t prepare_slot(Ftl& ftl, LogicalPage page, bool trimmed, std::uint32_t request = 0);
// Gives a slot, whose page is in place, its CRC and its sequence, stores its record and adopts it.
void make_durable(Ftl& ftl, std::uint32_t number, Slot& slot, std::uint32_t crc);
// Makes a slot, whose sequence is set, the dirty copy of its page. Of two, the newer stays.
void adopt_slot(Ftl& ftl, std::uint32_t number, const Slot& slot);
// The stripe, which is not being flushed, has moved to other planes.
void follow_stripe(Ftl& ftl, StripeId id);
// Clears its record in card memory.
void free_slot(Ftl& ftl, std::uint32_t number);
// Asks for a confirmation, if nothing else will make the freed slots usable.
void reclaim_slots(Ftl& ftl);
// A confirmation has come.
void release_cooled_slots(Ftl& ftl);

// Turns the dirty pages of a stripe into flushing ones of task `id`. Returns those that hold data.
Members freeze(Ftl& ftl, std::uint32_t entry, BufferedStripe& stripe, std::uint32_t id);
// Frees the flushing pages, which are on flash with their parity.
void release_flushed(Ftl& ftl, std::uint32_t entry);

}  // namespace ftl
}  // namespace omniflash
