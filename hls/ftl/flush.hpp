// Moves one buffered stripe to flash: read what the new parity needs, compute it, program the data,
// program the parity, and only then switch the map and free the buffer.
//
// Until the stamps switch, the old data and the old parity both still count, whenever power fails.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

bool can_start_flush(const Ftl& ftl);
void start_flush(Ftl& ftl);
void advance_flush(Ftl& ftl, FtlPorts& ports, std::uint32_t task);
// Where the page of a queued program is.
CardAddress program_source(const Ftl& ftl, std::uint32_t op);
void page_programmed(Ftl& ftl, PlaneId plane, std::uint32_t op, PhysicalPage page);
// The page goes to another block.
void program_failed(Ftl& ftl, PlaneId plane, std::uint32_t op, PhysicalPage page);
// GC has moved a page that a flush programmed and the map does not name yet.
void move_uncommitted(Ftl& ftl, MemberId member, PhysicalPage page);

}  // namespace ftl
}  // namespace omniflash
