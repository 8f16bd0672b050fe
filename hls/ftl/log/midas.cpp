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
constexpr std::uint32_t kTolerance = kWhole / 10;

// One page of each run is sampled, at a place that varies, so that no stride can miss them all.
void sample(Log& ftl, LogicalPage page, std::uint32_t kind) {
  Midas& midas = ftl.midas;
  const std::uint32_t run = raw(page) >> midas.sample_shift;
  if (((raw(page) ^ run * 0x9E3779B1U >> 12U) & first_members(midas.sample_shift)) != 0) return;
  std::uint32_t& last = midas.samples.edit(run);
  const std::uint32_t now = low_word(write_clock(ftl) >> midas.time_shift) << 2U;
  const std::uint32_t was = last & 3U;
  if (was == kWrittenHot || was == kWrittenCold) {
    ++midas.intervals.edit((was == kWrittenHot ? 0 : kBins) + bin_of((now - (last - was)) >> 2U));
  } else if (was == 0 && kind != kTrimmed) {
    ++midas.intervals.edit(2 * kBins - 1);
  }
  last = now | kind;
}

// The map has no room for a time, so the superblock that holds the old copy gives it. A copy that
// GC made can be recent only if it has just come from the hot group.
bool is_recent(const Log& ftl, std::uint32_t entry) {
  const Location old = location_in(entry);
  const std::uint32_t last_group = heat_in(entry) == kHottest ? kFirstGcGroup : kFirstGroup;
  if (!is_on_flash(old)) return is_in_slot(old) && ftl.buffered[slot_of(old)].group <= last_group;
  const Superblock& superblock = ftl.superblocks[ftl.geometry.superblock_of(unit_of(old))];
  const std::uint64_t since_closed =
      superblock.use == Use::kOpen ? 0 : writes_since(ftl, superblock.closed_at);
  return superblock.kept.group <= last_group &&
         writes_since(ftl, superblock.kept.opened_at) + since_closed < 2 * ftl.midas.hot_within;
}

}  // namespace

void start_midas(Log& ftl) {
  Midas& midas = ftl.midas;
  const std::uint32_t capacity = ftl.config.capacity_pages;
  midas.samples.fit(kSamples);
  midas.time_shift = bits_of(capacity >> 9U);
  midas.sample_shift = bits_of((capacity - 1) / kSamples);
  midas.hot_within =
      std::uint64_t{ftl.geometry.superblocks} * ftl.geometry.superblock_data - capacity;
  midas.epoch_ends = write_clock(ftl) + capacity;
  ftl.chain = {false, ftl.group_count - 1, 0, {}};
  set_level(ftl);
}

std::uint32_t note_write(Log& ftl, LogicalPage page, std::uint32_t old_entry, bool absorbed) {
  if (!ftl.policy.sizes_groups) return 0;
  const std::uint32_t was = heat_in(old_entry);
  const std::uint32_t heat =
      is_recent(ftl, old_entry) ? fewer(was + 1, kHottest) : was - fewer(was, 1);
  if (!absorbed) ++ftl.midas.writes[heat == kHottest ? 0 : 1];
  sample(ftl, page, heat == kHottest ? kWrittenHot : kWrittenCold);
  return heat;
}

std::uint32_t note_handled_write(Log& ftl, LogicalPage page) {
  ++ftl.midas.handled_writes;
  note_trim(ftl, page);
  return 0;
}

void note_trim(Log& ftl, LogicalPage page) {
  if (ftl.policy.sizes_groups) sample(ftl, page, kTrimmed);
}

void check_forecast(Log& ftl, const Superblock& victim) {
  Midas& midas = ftl.midas;
  const std::uint32_t group = victim.kept.group;
  if (!midas.is_checked || group >= ftl.chain.sized || (group == kHotGroup && !ftl.chain.has_hot) ||
      writes_since(ftl, victim.kept.opened_at) > writes_since(ftl, midas.checked_from)) {
    return;
  }
  midas.found_shares[group] +=
      low_word(divide(std::uint64_t{victim.valid} * kWhole, pages_in(ftl, victim.kept.members)));
  if (++midas.victims[group] != kVictimsPerCheck) return;
  const std::uint32_t found = midas.found_shares[group] / kVictimsPerCheck;
  const std::uint32_t expected = midas.expected_share[group];
  midas.victims[group] = midas.found_shares[group] = 0;
  if (found <= expected + kTolerance && expected <= found + kTolerance) return;
  ftl.chain.sized = group;
  ++midas.fallbacks;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
