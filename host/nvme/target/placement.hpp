// The admin commands of Flexible Data Placement, as one host sees them. It is told nothing of
// namespaces that are not among its rights. All need a drive that has_handles().
#pragma once

#include "host/nvme/target/access.hpp"
#include "host/nvme/target/page.hpp"

namespace omniflash::nvme {

// Whether a Get Log Page command is for one of its four pages, and that page.
bool is_placement_log(const Sqe& command);
Page placement_log(const Served& served, const Rights& rights, const Sqe& command);

// The same for Get and Set Features.
bool is_placement_feature(const Sqe& command);
Status placement_feature(const Rights& rights, Request& request, bool setting);

Status directive(const Rights& rights, Request& request, bool sending);

// The drive's counts or, for a host that may not see every namespace, its own writes alone.
PlacementStatus traffic_of(const Served& served, const Rights& rights);

}  // namespace omniflash::nvme
