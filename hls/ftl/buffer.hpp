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
// The slot with the newest copy of a position that is dirty or flushing.
std::uint32_t newest_slot(const Ftl& ftl, std::uint32_t entry, std::uint32_t position);

std::uint32_t take_slot(Ftl& ftl);
void free_slot(Ftl& ftl, std::uint32_t slot);
// Makes a slot, whose sequence is set, the dirty copy of its page. Of two, the newer stays.
void adopt_slot(Ftl& ftl, std::uint32_t slot);

// Turns the dirty pages of a stripe into flushing ones.
void freeze(Ftl& ftl, std::uint32_t entry);
// Frees the flushing pages, which are on flash with their parity.
void release_flushed(Ftl& ftl, std::uint32_t entry);

}  // namespace ftl
}  // namespace omniflash
