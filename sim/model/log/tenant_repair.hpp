// Giving a drive back its tenants, once the salvage of its image has left it undivided. All of this
// comes before its controller starts, whose GC would mix their pages.
#pragma once

#include <span>

#include "driver/abi/tenancy.hpp"
#include "driver/device.hpp"
#include "sim/model/card.hpp"

namespace omniflash::sim {

// Whether it has the log layout, and its record names no tenant.
bool lacks_tenants(const Card& card);

// Reads a logical page straight from the tables. Returns false if only parity could give it.
bool read_at_rest(Card& card, std::uint32_t page, std::span<std::byte, kPageBytes> target);

// Each tenant gets the sets where most of its superblocks are, and the `unused` pages are trimmed.
// Changes nothing if the drive's data cannot have been written by these tenants.
void restore_tenants(Card& card, const Tenancy& tenancy, std::span<const PageRange> unused);

}  // namespace omniflash::sim
