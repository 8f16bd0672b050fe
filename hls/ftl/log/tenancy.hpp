// The commands that set and report the tenancy. A change waits until the controller is quiet, makes
// the new record durable with one last write, and then rebuilds what is on chip as recovery does.
// Data on dies that change hands follows later, through handover.hpp.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

using TenancyReader = RunReader<kPageBytes / kLineBytes>;

// Takes the terms from a Tenancy at the start of the reader. Returns whether they are well formed.
bool read_terms(const Log& ftl, const TenancyReader& reader, Partition& partition);
// Keeps that Tenancy on chip.
void keep_tenancy(Log& ftl, const TenancyReader& reader);
Line set_owners_line(const Partition& partition);

void accept_tenancy_command(Log& ftl, std::uint32_t id);
bool can_continue_tenancy(const Log& ftl);
OMNIFLASH_SELDOM void continue_tenancy(Log& ftl);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
