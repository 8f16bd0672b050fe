// Writes and trims. Both end as soon as capacitor-backed RAM has them.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

bool can_start_write(Ftl& ftl);
// Starts the next piece of the oldest write or trim.
void start_write(Ftl& ftl, FtlPorts& ports);
// The lane has copied a host page into its slot.
void slot_filled(Ftl& ftl, FtlPorts& ports, std::uint32_t slot, const KernelStatus& status);

}  // namespace ftl
}  // namespace omniflash
