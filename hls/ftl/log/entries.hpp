// The map. Whatever needs an entry joins one queue, fetches its line, and is carried out in order,
// with the entry as it is at that moment. So a host write and GC's copy of the same page cannot
// both win, and a read is never sent to a page that has gone.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

inline std::uint32_t map_ops_waiting(const Log& ftl) { return ftl.end_map_op - ftl.first_map_op; }
// Writes and GC leave half of the queue to reads.
inline bool map_has_room(const Log& ftl) { return map_ops_waiting(ftl) < kMapOps / 2; }

// The op's pages must lie in one line.
void push_map_op(Log& ftl, const MapOp& op);
// Asks for the entries of slots that have been filled.
void offer_filled_slots(Log& ftl);
// The line, or the confirmation of a slot's record, has come.
void take_map_response(Log& ftl, std::uint32_t number, const MemoryResponse& response,
                       bool is_line);
// Carries out the first op, which must be ready. The lane must have room.
// Returns how many pages it has dealt with.
std::uint32_t apply_map_op(Log& ftl);
// Changes an entry without looking at it.
void store_entry(Log& ftl, LogicalPage page, std::uint32_t entry);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
