// The write buffer: pages in capacitor-backed RAM, grouped by stripe. A stripe with dirty pages and
// no flush under way waits in one of its group's lists, oldest first.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

inline CardAddress slot_page(const Ftl& ftl, std::uint32_t slot) {
  return ftl.at.buffer + std::uint64_t{slot} * kPageBytes;
}

inline std::uint32_t& dirty_slot(const Ftl& ftl, std::uint32_t entry, std::uint32_t position) {
  return ftl.tables.stripe_slots[(std::uint64_t{entry} * ftl.striping.data + position) * 2];
}

inline std::uint32_t& flushing_slot(const Ftl& ftl, std::uint32_t entry, std::uint32_t position) {
  return ftl.tables.stripe_slots[(std::uint64_t{entry} * ftl.striping.data + position) * 2 + 1];
}

// The BufferedStripe of a stripe, or kNone.
std::uint32_t find_buffered(const Ftl& ftl, StripeId stripe);
// The positions of a stripe that are dirty or flushing.
Members buffered_members(const Ftl& ftl, StripeId stripe);
// The slot with the newest copy of a position that is dirty or flushing.
std::uint32_t newest_slot(const Ftl& ftl, std::uint32_t entry, std::uint32_t position);

// Takes a free slot for a page. It counts for nothing until it is made durable.
std::uint32_t prepare_slot(Ftl& ftl, StripeId stripe, std::uint32_t position, bool trimmed);
// Gives a slot, whose page and CRC are in place, its sequence, and adopts it.
void make_durable(Ftl& ftl, std::uint32_t slot);
void free_slot(Ftl& ftl, std::uint32_t slot);
// Makes a slot, whose sequence is set, the dirty copy of its page. Of two, the newer stays.
void adopt_slot(Ftl& ftl, std::uint32_t slot);

// Turns the dirty pages of a stripe into flushing ones.
void freeze(Ftl& ftl, std::uint32_t entry);
// Frees the flushing pages, which are on flash with their parity.
void release_flushed(Ftl& ftl, std::uint32_t entry);

}  // namespace ftl
}  // namespace omniflash
