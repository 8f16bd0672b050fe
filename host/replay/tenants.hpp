// Divides a replay's drive among its tenants.
#pragma once

#include "host/replay/replay.hpp"

namespace omniflash {

// Throws InputError unless each job lies in one namespace, and names only handles that it has.
void check_namespaces(std::span<const ReplayJob> jobs, const ReplayOptions& options);

}  // namespace omniflash
