// What health.hpp and audit.hpp do for a drive of the log layout. There, a plane is a die, a block
// is one of each of its planes, and a damaged stripe is named by its superblock.
#pragma once

#include <string>

#include "sim/model/audit.hpp"
#include "sim/model/health.hpp"

namespace omniflash::sim {

// Tells a new drive of the blocks that left the factory bad.
void mark_factory_bad_members(Card& card);
// Fills in all but `read_only`, `rated_erases` and `lifetime`.
void read_log_wear(const Card& card, Health& health);
bool is_possible_superblock(const Card& card, std::uint32_t number);
bool is_possible_tenancy(const Card& card);
Audit audit_log_drive(Card& card, const ftl::Ftl& ftl, const std::function<void(double)>& progress);

}  // namespace omniflash::sim
