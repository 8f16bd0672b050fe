// NVMe's placement handles. The default one leaves a page to the policy. Each other has a group of
// its own, which the policy's chain makes room for when the handle is first named.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// Shares the buffer and the spare superblocks between the chain and the handles in use.
void share_out_groups(Log& ftl, Tenant& tenant);
OMNIFLASH_SELDOM void begin_using(Log& ftl, Tenant& tenant, std::uint32_t group);

// The group of a write that names `handle`. kFirstGroup stands for the policy's choice.
inline std::uint32_t use_handle(Log& ftl, Tenant& tenant, std::uint32_t handle) {
  if (handle == 0 || handle >= tenant.handle_count) return kFirstGroup;
  const std::uint32_t group = group_of_handle(handle);
  if ((tenant.handle_groups & bit(group)) == 0) begin_using(ftl, tenant, group);
  return group;
}

// What the handle has in the buffer is written out, and its open superblocks are closed.
OMNIFLASH_SELDOM void update_handle(Tenant& tenant, std::uint32_t handle);
// Writes a PlacementStatus there.
OMNIFLASH_SELDOM void store_placement(Log& ftl, Tenant& tenant, CardAddress address);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
