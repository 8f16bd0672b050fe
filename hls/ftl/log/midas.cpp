#include "hls/ftl/log/midas.hpp"

#include "hls/ftl/log/space.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

// A sample is a time in its upper bits and one of these. Zero is a page that has not been seen.
constexpr std::uint32_t kWrittenHot = 1;
constexpr std::uint32_t kWrittenCold = 2;
constexpr std::uint32_t kTrimmed = 3;

constexpr std::uint32_t kVictimsPerCheck = 32;
constexpr std::uint32_t kVictimsPerComparison = 8;
constexpr std::uint32_t kTolerance = kWhole / 10;

// One page of each run is sampled, at a place that varies, so that no stride can miss them all.
void sample(Log& ftl, Tenant& tenant, LogicalPage page, std::uint32_t kind) {
  Midas& midas = ftl.midas;
  const std::uint32_t run = raw(page) >> midas.sample_shift;
  if (((raw(page) ^ run * 0x9E3779B1U >> 12U) & first_members(midas.sample_shift)) != 0) return;
  std::uint32_t& last = midas.samples.edit(run);
  const std::uint32_t now = low_word(tenant.clock >> tenant.epoch.time_shift) << 2U;
  const std::uint32_t was = last & 3U;
  if (was == kWrittenHot || was == kWrittenCold) {
    ++midas.intervals.edit(intervals_at(tenant, was == kWrittenHot ? 0 : 1) +
                           bin_of((now - (last - was)) >> 2U));
  } else if (was == 0 && kind != kTrimmed) {
    ++midas.intervals.edit(intervals_at(tenant, 1) + kBins - 1);
  }
  last = now | kind;
}

// The map has no room for a time, so the superblock that holds the old copy gives it. A copy that
// GC made can be recent only if it has just come from the hot group.
bool is_recent(const Log& ftl, const Tenant& tenant, std::uint32_t entry) {
  const Location old = location_in(entry);
  const std::uint32_t last_group = heat_in(entry) == kHottest ? kFirstGcGroup : kFirstGroup;
  if (!is_on_flash(old)) return is_in_slot(old) && ftl.buffered[slot_of(old)].group <= last_group;
  const Superblock& superblock = ftl.superblocks[ftl.geometry.superblock_of(unit_of(old))];
  const std::uint64_t since_closed =
      superblock.use == Use::kOpen ? 0 : writes_since(tenant, superblock.closed_at);
  return superblock.kept.group <= last_group &&
         writes_since(tenant, superblock.kept.opened_at) + since_closed <
             2 * tenant.epoch.hot_within;
}

// Returns the page's new heat.
std::uint32_t note_write(Log& ftl, Tenant& tenant, LogicalPage page, std::uint32_t old_entry,
                         bool absorbed) {
  if (!ftl.policy.sizes_groups) return 0;
  const std::uint32_t was = heat_in(old_entry);
  const std::uint32_t heat =
      is_recent(ftl, tenant, old_entry) ? fewer(was + 1, kHottest) : was - fewer(was, 1);
  if (!absorbed) ++tenant.epoch.writes[heat == kHottest ? 0 : 1];
  sample(ftl, tenant, page, heat == kHottest ? kWrittenHot : kWrittenCold);
  return heat;
}

void fall_back(Log& ftl, Tenant& tenant, std::uint32_t from_group) {
  tenant.chain.sized = from_group;
  ++ftl.midas.fallbacks;
}

// The model takes pages to die one by one, so that a group's oldest superblock is about its
// emptiest. Those of a large write die together, and the mean does not show it.
void compare_with_emptiest(Log& ftl, Tenant& tenant, Forecast& forecast, const Superblock& victim) {
  const std::uint32_t stale = pages_in(ftl, victim.kept.members) - victim.valid;
  forecast.forgone_pages += tenant.victims.most_stale - fewer(stale, tenant.victims.most_stale);
  if (++forecast.compared != kVictimsPerComparison) return;
  const std::uint64_t forgone = forecast.forgone_pages / kVictimsPerComparison;
  forecast.compared = forecast.forgone_pages = 0;
  if (forgone * kWhole > std::uint64_t{kTolerance} * ftl.geometry.superblock_data)
    fall_back(ftl, tenant, kFirstGroup);
}

}  // namespace

void start_midas(Log& ftl, Tenant& tenant) {
  const std::uint32_t pages = tenant.share.pages;
  tenant.epoch.time_shift = bits_of(pages >> 9U);
  tenant.epoch.hot_within =
      std::uint64_t{tenant.share.superblocks} * ftl.geometry.superblock_data - pages;
  tenant.epoch.ends = tenant.clock + pages;
  ftl.midas.forecasts.replace(tenant.number) = {};
  tenant.chain = {false, tenant.group_count - 1, 0, {}};
  set_level(ftl, tenant);
}

// A page that has a handle of its own has no heat.
Placing place_write(Log& ftl, Tenant& tenant, LogicalPage page, std::uint32_t old_entry,
                    std::uint32_t named, bool absorbed) {
  Placing placing{named, 0};
  if (is_handle_group(named)) {
    ++tenant.epoch.handled_writes;
    note_trim(ftl, tenant, page);
  } else {
    placing.heat = note_write(ftl, tenant, page, old_entry, absorbed);
    placing.group = host_group(ftl.config.policy, tenant.chain, placing.heat);
  }
  ++traffic(ftl).written_pages;
  ++tenant.clock;
  return placing;
}

void note_trim(Log& ftl, Tenant& tenant, LogicalPage page) {
  if (ftl.policy.sizes_groups) sample(ftl, tenant, page, kTrimmed);
}

void check_forecast(Log& ftl, Tenant& tenant, const Superblock& victim) {
  Forecast& forecast = ftl.midas.forecasts.edit(tenant.number);
  const std::uint32_t group = victim.kept.group;
  if (group == kFirstGroup && group < tenant.chain.sized)
    compare_with_emptiest(ftl, tenant, forecast, victim);
  if (!forecast.is_checked || group >= tenant.chain.sized ||
      (group == kHotGroup && !tenant.chain.has_hot) ||
      writes_since(tenant, victim.kept.opened_at) > writes_since(tenant, forecast.checked_from)) {
    return;
  }
  forecast.found_shares[group] +=
      low_word(divide(std::uint64_t{victim.valid} * kWhole, pages_in(ftl, victim.kept.members)));
  if (++forecast.victims[group] != kVictimsPerCheck) return;
  const std::uint32_t found = forecast.found_shares[group] / kVictimsPerCheck;
  const std::uint32_t expected = forecast.expected_share[group];
  forecast.victims[group] = forecast.found_shares[group] = 0;
  if (found > expected + kTolerance || expected > found + kTolerance) fall_back(ftl, tenant, group);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
