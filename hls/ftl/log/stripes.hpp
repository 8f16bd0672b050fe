// A stripe's way to flash: its pages are gathered from a group's queue, the lane folds their
// parity, every member programs its unit, and only then does the map name them.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// Takes an offset in the stripe past its member, unless that holds data. Returns whether it did.
inline bool skip_member(const Geometry& geometry, const Stripe& stripe, std::uint32_t& offset) {
  const std::uint32_t member = geometry.by_columns.split(offset).quotient;
  if ((stripe.members & bit(member)) != 0 && member != stripe.parity) return false;
  offset += geometry.columns;
  return true;
}

inline Unit unit_in(const Log& ftl, const Stripe& stripe, std::uint32_t offset) {
  return Unit(raw(ftl.geometry.first_unit(stripe.superblock, stripe.row)) + offset);
}

inline std::uint32_t ready_groups(const Tenant& tenant) {
  if (tenant.empties) return 0;
  return (tenant.full_groups | tenant.leaving_groups) & ~tenant.blocked_groups;
}

inline bool can_begin_stripe(const Log& ftl, const Tenant& tenant) {
  return ready_groups(tenant) != 0 && !ftl.free_in_flight.exhausted() && !is_read_only(ftl);
}

// A stripe that has been begun is any tenant's to go on with.
inline bool can_gather(const Log& ftl, const Tenant& tenant) {
  if (ftl.gathering.stripe == kNone) return can_begin_stripe(ftl, tenant);
  return ftl.gathering.next < ftl.geometry.stripe_units || lane_is_quiet(ftl);
}

inline bool can_commit_stripe(const Log& ftl) {
  return ftl.committing.stripe != kNone || !ftl.programmed.empty();
}

// Begins a stripe of the tenant's, unless one is being gathered.
void continue_gathering(Log& ftl, Tenant& tenant);
void parity_folded(Log& ftl, std::uint32_t position, const KernelStatus& status);
// The stripe's spares and its claim on its row have landed.
void queue_programs(Log& ftl, std::uint32_t id);
// The page that a member loads into this column.
CardAddress source_of(const Log& ftl, const Stripe& stripe, std::uint32_t member,
                      std::uint32_t position);
OMNIFLASH_SELDOM void member_programmed(Log& ftl, std::uint32_t id, std::uint32_t member,
                                        bool succeeded);
void continue_commit(Log& ftl);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
