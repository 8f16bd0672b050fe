// Divides a replay's drive among its tenants.
#pragma once

#include "driver/abi/tenancy.hpp"
#include "host/replay/replay.hpp"

namespace omniflash {

// What each drive is told. All zeros if the tenants only split the addresses.
Tenancy tenancy_of(const ReplayOptions& options);

// Throws InputError unless each job lies in one namespace, and names only handles that it has.
void check_namespaces(std::span<const ReplayJob> jobs, const ReplayOptions& options);

}  // namespace omniflash
