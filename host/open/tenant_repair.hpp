// What a repair does for tenants. The namespace table is data on the drive, and says all that the
// controller's record of them did.
#pragma once

#include "host/open/block_drive.hpp"
#include "sim/model/card.hpp"

namespace omniflash {

// Rebuilds that record if the table has tenants and it has none. Before the controller starts.
void restore_listed_tenants(sim::Card& card);

// Finishes any change that was cut short. Returns whether the drive has a table, and the controller
// the tenants that it lists.
bool settle_listed_tenants(const BlockDrive& drive);

}  // namespace omniflash
