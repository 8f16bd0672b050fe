// The controller's own kinds of work. A step does a slice of one. They take turns, and so do the
// tenants that have work of one kind.
#pragma once

#include "hls/ftl/log/choice.hpp"
#include "hls/ftl/log/host_writes.hpp"
#include "hls/ftl/log/sizing.hpp"
#include "hls/ftl/log/sorting.hpp"
#include "hls/ftl/log/stripes.hpp"
#include "hls/ftl/log/swaps.hpp"
#include "hls/ftl/log/tenancy.hpp"
#include "hls/ftl/log/unit_reads.hpp"
#include "hls/ftl/log/wounds.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// The first kTenantDuties are each tenant's own.
enum class Duty : std::uint8_t {
  kChange,
  kGather,
  kCollect,
  kChoose,
  kSize,
  kHandOver,
  kMend,
  kRebuild,
  kCommit,
  kSwap,
  kSort,
  kTenancy,
};

constexpr std::uint32_t duty_if(bool is_due, Duty duty) { return is_due ? bit(raw(duty)) : 0; }

inline std::uint32_t duties_of(const Log& ftl, const Tenant& tenant) {
  return duty_if(can_start_change(ftl, tenant), Duty::kChange) |
         duty_if(can_gather(ftl, tenant), Duty::kGather) |
         duty_if(wants_to_collect(ftl, tenant) && is_in_window(ftl, tenant), Duty::kCollect) |
         duty_if(wants_victim(ftl, tenant), Duty::kChoose) |
         duty_if(wants_sizing(ftl, tenant), Duty::kSize) |
         duty_if(can_hand_over(ftl, tenant), Duty::kHandOver);
}

// While the tenancy changes, only what brings the controller to rest goes on.
constexpr std::uint32_t duties_allowed(Dividing stage) {
  constexpr std::uint32_t kEnding = bit(raw(Duty::kGather)) | bit(raw(Duty::kCommit)) |
                                    bit(raw(Duty::kRebuild)) | bit(raw(Duty::kMend));
  return bit(raw(Duty::kTenancy)) | (stage < Dividing::kQuiet ? ~0U : 0) |
         (stage <= Dividing::kEmpty ? kEnding : 0) |
         duty_if(stage == Dividing::kEmpty, Duty::kCollect) |
         duty_if(stage == Dividing::kEmpty, Duty::kChoose) |
         duty_if(stage == Dividing::kSettle, Duty::kHandOver);
}

inline std::uint32_t duties_due(const Log& ftl) {
  const std::uint32_t due =
      over_tenants(ftl, [&](const Tenant& tenant) { return duties_of(ftl, tenant); }) |
      duty_if(!ftl.repair.waiting.empty(), Duty::kMend) |
      duty_if(can_advance_rebuild(ftl), Duty::kRebuild) |
      duty_if(can_commit_stripe(ftl), Duty::kCommit) | duty_if(wants_swap(ftl), Duty::kSwap) |
      duty_if(next_sorting_at(ftl) <= ftl.now, Duty::kSort);
  if (ftl.dividing.requests.empty()) return due;
  return (due | duty_if(can_continue_tenancy(ftl), Duty::kTenancy)) &
         duties_allowed(ftl.dividing.stage);
}

// The next that has this duty.
inline std::uint32_t tenant_in_turn(Log& ftl, std::uint32_t duty) {
  if (!is_divided(ftl) || duty >= kTenantDuties) return 0;
  const std::uint32_t due = tenants_that(
      ftl, [&](const Tenant& tenant) { return (duties_of(ftl, tenant) & bit(duty)) != 0; });
  const std::uint32_t next = next_in_turn(due, ftl.last_tenant[duty]);
  const bool goes_on = duty == raw(Duty::kGather) && ftl.gathering.stripe != kNone;
  if (!goes_on) ftl.last_tenant[duty] = next;
  return next;
}

inline void do_duty(Log& ftl, std::uint32_t due) {
  ftl.last_chore = next_in_turn(due, ftl.last_chore);
  Tenant& tenant = ftl.tenants[tenant_in_turn(ftl, ftl.last_chore)];
  switch (static_cast<Duty>(ftl.last_chore)) {
    case Duty::kChange:
      return start_change(ftl, tenant);
    case Duty::kGather:
      return continue_gathering(ftl, tenant);
    case Duty::kCollect:
      return continue_collecting(ftl, tenant);
    case Duty::kChoose:
      return continue_choice(ftl, tenant);
    case Duty::kSize:
      return continue_sizing(ftl, tenant);
    case Duty::kHandOver:
      return hand_over(ftl, tenant);
    case Duty::kMend:
      return distrust(ftl, raw(ftl.repair.waiting.pop()), 0);
    case Duty::kRebuild:
      return advance_rebuild(ftl);
    case Duty::kCommit:
      return continue_commit(ftl);
    case Duty::kSwap:
      return swap_if_due(ftl);
    case Duty::kSort:
      return continue_sorting(ftl);
    case Duty::kTenancy:
      return continue_tenancy(ftl);
  }
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
