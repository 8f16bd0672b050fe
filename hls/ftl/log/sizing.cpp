#include "hls/ftl/log/sizing.hpp"

#include "hls/ftl/log/midas.hpp"
#include "hls/ftl/log/space.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint64_t kImpossible = ~std::uint64_t{0};
constexpr std::uint32_t kSweeps = 3;
// Another group must save this share of the writes.
constexpr std::uint64_t kLeastGain = 200;
// And another plan this share, since a change of sizes moves data.
constexpr std::uint64_t kLeastChange = 50;
// Begun with no hot group, the search would have the first group do that one's work.
constexpr Plan kFirstTrial{kFirstGcGroup, {10, 20}};

// Counts are halved once they are used, so older epochs fade.
void make_curve(Log& ftl, Tenant& tenant, std::uint32_t kind) {
  Midas& midas = ftl.midas;
  const std::uint64_t total =
      tenant.epoch.writes[0] + tenant.epoch.writes[1] + tenant.epoch.handled_writes + 1;
  const std::uint64_t per_write = divide(std::uint64_t{kWhole} << 32U, total);
  std::uint64_t longer = 0;
  for (const auto turn : upto<kBins>()) {
    const std::uint32_t bin = kBins - 1 - turn;
    std::uint32_t& count = midas.intervals.edit(intervals_at(tenant, kind) + bin);
    longer += std::uint64_t{count} << midas.sample_shift;
    count /= 2;
    const std::uint64_t alive =
        bin == 0 ? tenant.epoch.writes[kind] : earlier(longer, tenant.epoch.writes[kind]);
    midas.survival.replace(kind * kBins + bin) = {high_word(alive * per_write), 0};
  }
}

void integrate_curve(Log& ftl, Tenant& tenant, std::uint32_t kind) {
  Survival before = ftl.midas.survival[kind * kBins];
  for (const auto turn : upto<kBins - 1>()) {
    Survival& point = ftl.midas.survival.edit(kind * kBins + turn + 1);
    const std::uint64_t stay = (lower_edge(turn + 1) - lower_edge(turn)) << tenant.epoch.time_shift;
    point.pages = before.pages + stay * (before.share + point.share) / kWhole / 2;
    before = point;
  }
}

struct GroupForecast {
  std::uint64_t size;
  std::uint64_t valid;
  std::uint32_t inflow;
  std::uint32_t outflow;
};

// The pages that leave a group of the chain, or for kHotGroup those that enter the first. The hot
// group's survivors join the chain after its first group, and their age is taken at the nearest
// edge.
Survival leaving(const Midas& midas, const Plan& plan, std::uint32_t group, bool with_hot) {
  const std::uint32_t bin = group == kHotGroup ? 0 : plan.leaves_at[group];
  const std::uint32_t hot_bin = plan.leaves_at[kHotGroup];
  const Survival cold = midas.survival[kBins + bin];
  if (hot_bin != 0 && !with_hot) return cold;
  const std::uint64_t hot_age =
      lower_edge(hot_bin) + lower_edge(bin) - lower_edge(plan.leaves_at[kFirstGroup]);
  const Survival hot =
      midas.survival[hot_bin == 0 ? bin : bin_of(low_word(hot_age + hot_age / 16))];
  return {cold.share + hot.share, cold.pages + hot.pages};
}

GroupForecast forecast_group(const Midas& midas, const Tenant& tenant, const Plan& plan,
                             std::uint32_t group) {
  const std::uint32_t from = group > kFirstGroup ? plan.leaves_at[group - 1] : 0;
  const std::uint32_t until = plan.leaves_at[group];
  Survival first = midas.survival[0];
  Survival end = midas.survival[until];
  if (group != kHotGroup) {
    first = leaving(midas, plan, group - 1, group > kFirstGroup);
    end = leaving(midas, plan, group, group > kFirstGroup);
  }
  const std::uint64_t stay = (lower_edge(until) - lower_edge(from)) << tenant.epoch.time_shift;
  const std::uint64_t size = stay * first.share / kWhole;
  return {size, earlier(end.pages - first.pages, size), first.share, end.share};
}

// Pages programmed for each that reaches a group of this size, times kWhole. The series is within
// 1% of Desnoyers's solution.
std::uint64_t amplification(std::uint64_t size, std::uint64_t stale) {
  const std::uint64_t share = earlier(divide(stale * kWhole, size), kWhole);
  if (share == 0) return std::uint64_t{kWhole} * kWhole;
  return divide(std::uint64_t{kWhole} * kWhole / 2, share) + kWhole / 6 +
         share * share / kWhole / 3;
}

// Pages programmed for each that the host writes, times kWhole.
std::uint64_t cost_of(const Log& ftl, const Tenant& tenant, const Plan& plan) {
  const Geometry& geometry = ftl.geometry;
  const bool has_hot = plan.leaves_at[kHotGroup] != 0;
  const std::uint32_t groups = plan.last + (has_hot ? 1 : 0) + count_of(tenant.handle_groups);
  const std::int64_t level = level_for(tenant.share, groups);
  std::int64_t size = tenant.usable_pages - level * geometry.superblock_data;
  std::int64_t stale = size - tenant.valid_pages;
  std::uint64_t cost = 0;
  for (const auto group : upto<kChainGroups>(plan.last)) {
    if (group == kHotGroup && !has_hot) continue;
    const GroupForecast forecast = forecast_group(ftl.midas, tenant, plan, group);
    if (forecast.size < std::uint64_t{2} * tenant.share.sets * geometry.superblock_data) {
      return kImpossible;
    }
    size -= static_cast<std::int64_t>(forecast.size);
    stale -= static_cast<std::int64_t>(forecast.size - forecast.valid);
    cost += forecast.inflow;
  }
  if (size <= 0 || stale <= 0) return kImpossible;
  const std::uint64_t inflow = leaving(ftl.midas, plan, plan.last - 1, true).share;
  return cost + inflow * amplification(size, stale) / kWhole;
}

// The groups of a new shape take an epoch to reach their sizes, and are not checked meanwhile.
void adopt_plan(Log& ftl, Tenant& tenant) {
  Midas& midas = ftl.midas;
  Forecast& kept = midas.forecasts.edit(tenant.number);
  const std::uint64_t present = kept.plan.last == 0 ? kImpossible : cost_of(ftl, tenant, kept.plan);
  if (midas.best_cost < present - present / kLeastChange) kept.plan = midas.best;
  const Plan& plan = kept.plan;
  Chain& chain = tenant.chain;
  const bool has_hot = plan.leaves_at[kHotGroup] != 0;
  kept.is_checked = chain.sized == plan.last && chain.has_hot == has_hot;
  kept.checked_from = tenant.clock;
  chain.has_hot = has_hot;
  chain.last = chain.sized = plan.last;
  for (const auto group : upto<kChainGroups>(plan.last)) {
    const GroupForecast forecast = forecast_group(midas, tenant, plan, group);
    const std::uint32_t size = low_word(divide(forecast.size, ftl.geometry.superblock_data));
    chain.superblocks[group] = size - fewer(size, tenant.share.sets / 2);
    kept.expected_share[group] =
        low_word(divide(std::uint64_t{forecast.outflow} * kWhole, forecast.inflow + 1));
    kept.victims[group] = kept.found_shares[group] = 0;
  }
}

void end_search(Log& ftl, Tenant& tenant) {
  Midas& midas = ftl.midas;
  if (midas.best_cost != kImpossible) {
    adopt_plan(ftl, tenant);
  } else {
    tenant.chain = {false, tenant.group_count - 1, 0, {}};
  }
  set_level(ftl, tenant);
  reconsider_victims(tenant);
  midas.phase = Planning::kClose;
}

// The best plan with this many groups has been found. Another is added if the last one paid.
void end_sweeps(Log& ftl, Tenant& tenant) {
  Midas& midas = ftl.midas;
  Plan& trial = midas.trial;
  if (midas.trial_cost >= midas.best_cost - midas.best_cost / kLeastGain)
    return end_search(ftl, tenant);
  midas.best = trial;
  midas.best_cost = midas.trial_cost;
  const std::uint32_t next = trial.leaves_at[trial.last - 1] + 1;
  if (trial.last + 1 == tenant.group_count || next == kBins) return end_search(ftl, tenant);
  trial.leaves_at[trial.last++] = next;
  midas.trial_cost = kImpossible;
}

// Tries each bin for each group's boundary in turn, and keeps any that lowers the cost.
void try_next_plan(Log& ftl, Tenant& tenant) {
  Midas& midas = ftl.midas;
  const std::uint32_t group = midas.trial.last - 1 - midas.cursor;
  Plan plan = midas.trial;
  plan.leaves_at[group] = midas.bin;
  const bool in_order =
      group == kHotGroup || (midas.bin > (group == kFirstGroup ? 0 : plan.leaves_at[group - 1]) &&
                             (midas.cursor == 0 || midas.bin < plan.leaves_at[group + 1]));
  const std::uint64_t cost = in_order ? cost_of(ftl, tenant, plan) : kImpossible;
  if (cost < midas.trial_cost) {
    midas.trial = plan;
    midas.trial_cost = cost;
  }
  if (++midas.bin != kBins) return;
  midas.bin = 0;
  if (++midas.cursor != plan.last) return;
  midas.cursor = 0;
  if (++midas.sweeps != kSweeps) return;
  midas.sweeps = 0;
  end_sweeps(ftl, tenant);
}

void begin_search(Midas& midas) {
  midas.cursor = midas.bin = midas.sweeps = 0;
  midas.trial = kFirstTrial;
  midas.trial_cost = midas.best_cost = kImpossible;
  midas.phase = Planning::kSearch;
}

void continue_curves(Log& ftl, Tenant& tenant) {
  Midas& midas = ftl.midas;
  midas.cursor < 2 ? make_curve(ftl, tenant, midas.cursor)
                   : integrate_curve(ftl, tenant, midas.cursor - 2);
  if (++midas.cursor != 4) return;
  tenant.epoch.writes[0] /= 2;
  tenant.epoch.writes[1] /= 2;
  tenant.epoch.handled_writes /= 2;
  begin_search(midas);
}

void close_unused_group(Log& ftl, Tenant& tenant) {
  Midas& midas = ftl.midas;
  const std::uint32_t group = midas.cursor;
  if (group == kHotGroup ? !tenant.chain.has_hot : group > tenant.chain.last)
    close_group(ftl, tenant, group);
  if (++midas.cursor != kChainGroups) return;
  midas.cursor = 0;
  tenant.epoch.ends = tenant.clock + tenant.share.pages;
  midas.tenant = kNone;
  midas.phase = Planning::kCurves;
}

}  // namespace

void shorten_chain(Log& ftl, Tenant& tenant) {
  Chain& chain = tenant.chain;
  chain.last = fewer(chain.last, tenant.group_count - 1);
  chain.sized = fewer(chain.sized, chain.last);
  Plan& plan = ftl.midas.forecasts.edit(tenant.number).plan;
  if (plan.last > chain.last) plan = {};
  if (ftl.midas.tenant == tenant.number && ftl.midas.phase == Planning::kSearch)
    begin_search(ftl.midas);
}

void continue_sizing(Log& ftl, Tenant& tenant) {
  ftl.midas.tenant = tenant.number;
  if (ftl.midas.phase == Planning::kCurves) return continue_curves(ftl, tenant);
  ftl.midas.phase == Planning::kSearch ? try_next_plan(ftl, tenant)
                                       : close_unused_group(ftl, tenant);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
