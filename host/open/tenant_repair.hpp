// What a repair does for tenants. The namespace table is data on the drive, and says all that the
// controller's record of them did.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "host/open/block_drive.hpp"
#include "sim/model/image/guesses.hpp"

namespace omniflash {

// Rebuilds that record if the table has tenants and it has none. Before the controller starts.
void restore_listed_tenants(sim::Card& card);

// Rebuilds the table from that record, if the repair could only guess at the table's pages and the
// two differ. If the table may be an old one, also marks every name, and lists what it leaves out.
// Returns a doubt if it did any of that.
std::optional<std::string> restore_table(const BlockDrive& drive);

// Trims those that are older than the namespace that now has their page.
void trim_former_tenants(const BlockDrive& drive, std::span<const sim::image::Guess> guesses);

// Finishes any change that was cut short. Returns whether the drive has a table, and the controller
// the tenants that it lists.
bool settle_listed_tenants(const BlockDrive& drive);

}  // namespace omniflash
