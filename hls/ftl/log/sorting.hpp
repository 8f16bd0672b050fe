// Rewrites in order what the host keeps reading in order.
//
// Neighbours on flash share a sense, and scattered pages need one each. A first pass over a run of
// addresses proves nothing: it may be a backup. A second, with few writes since the first, would
// have gained from sorting, so a third may too. Pages then move as GC's do: a read into the buffer,
// and a copy that counts only if the page is still where it was.
#pragma once

#include "hls/ftl/log/collector.hpp"
#include "hls/ftl/log/entries.hpp"
#include "hls/ftl/repair.hpp"

namespace omniflash {
namespace ftl {
namespace log {

constexpr std::uint32_t kPagesSortedAtOnce = 8;
// They are read side by side, and reach the map together, so that they keep their order.
constexpr std::uint32_t kSortingBatch = 128;

// It rewrites no more than the host has written, and never takes what GC needs.
inline bool has_room_to_sort(const Log& ftl, const Tenant& tenant) {
  const Sorting& sorting = ftl.sorting;
  return sorting.rewritten + kPagesSortedAtOnce <= ftl.counters.written_pages &&
         sorting.batch.length + kPagesSortedAtOnce <= kSortingBatch && !is_behind(tenant) &&
         !tenant.empties && gc_has_slots(tenant, kPagesSortedAtOnce + ftl.geometry.sense_units) &&
         usable_slots(ftl) >= kPagesSortedAtOnce && ftl.gc_reads + kPagesSortedAtOnce <= kGcReads &&
         !is_read_only(ftl) && !has_windows(ftl) && !holds_host(ftl);
}

// Only while the host is idle, since its programs would lengthen the tail.
inline Nanos next_sorting_at(const Log& ftl) {
  const Sorting& sorting = ftl.sorting;
  if (sorting.next >= sorting.end || sorting.awaits_entries || !map_has_room(ftl) ||
      !has_room_to_sort(ftl, ftl.tenants[sorting.tenant])) {
    return kNever;
  }
  return ftl.open_requests == 0 ? later(ftl.last_reply_at + kIdleNs, ftl.now) : kNever;
}

void note_read(Log& ftl, const FtlRequest& read);
// Asks for the next entries.
void continue_sorting(Log& ftl);
OMNIFLASH_SELDOM void sort_pages(Log& ftl, const MapOp& op, const Line& entries);
// One of the batch has been read.
void sorted_page_arrived(Log& ftl);
// A copy may wait long for its batch. Until the map has seen it, its source must not be erased, or
// a newer version of the page could come to lie in the very same place.
OMNIFLASH_SELDOM void let_go_of_source(Log& ftl, Unit source);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
