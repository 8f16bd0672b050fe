// Reads, one stripe at a time: from the buffer, from flash, or rebuilt from parity.
//
// The map holds one consistent version of each stripe, since a flush changes all its entries in one
// step. A regeneration reads that version, whatever the buffer holds, and starts again if the
// version changed in between.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

void accept_read(Ftl& ftl, FtlPorts& ports, std::uint32_t request);
bool can_start_read(const Ftl& ftl);
// Starts the next piece of the oldest read.
void start_read(Ftl& ftl, FtlPorts& ports);
void advance_read(Ftl& ftl, FtlPorts& ports, std::uint32_t task);
// The lane has copied a page out of RAM, and `crc` is what it came to.
void check_copied(Ftl& ftl, std::uint32_t task, std::uint32_t crc);
// The lane has rebuilt a page, and `crc` is what it came to.
void check_regenerated(Ftl& ftl, std::uint32_t task, std::uint32_t crc);

}  // namespace ftl
}  // namespace omniflash
