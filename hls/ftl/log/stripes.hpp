// A stripe's way to flash: its pages are gathered from a group's queue, the lane folds their
// parity, every member programs its unit, and only then does the map name them.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

inline std::uint32_t ready_groups(const Log& ftl) {
  return (ftl.full_groups | ftl.leaving_groups) & ~ftl.blocked_groups;
}

inline bool can_begin_stripe(const Log& ftl) {
  return ready_groups(ftl) != 0 && !ftl.free_in_flight.exhausted() && !is_read_only(ftl);
}

inline bool can_gather(const Log& ftl) {
  if (ftl.gathering.stripe == kNone) return can_begin_stripe(ftl);
  return ftl.gathering.next < ftl.geometry.stripe_units || lane_is_quiet(ftl);
}

inline bool can_commit_stripe(const Log& ftl) {
  return ftl.committing.stripe != kNone || !ftl.programmed.empty();
}

void continue_gathering(Log& ftl);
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
