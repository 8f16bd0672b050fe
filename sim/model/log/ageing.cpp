#include "sim/model/log/ageing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "hls/ftl/log/midas.hpp"
#include "hls/ftl/log/restart.hpp"
#include "hls/ftl/log/space.hpp"
#include "sim/model/log/contents.hpp"
#include "sim/model/log/tenants.hpp"
#include "sim/model/log/untimed_log.hpp"
#include "sim/model/memory_port.hpp"

namespace omniflash::sim {
namespace {

using namespace ftl::log;
using ftl::raw;
using Numbers = std::vector<std::uint32_t>;

// For each run of pages, whether it holds data: all that the workload uses do, and others spread
// evenly among the rest until the drive is as full as asked.
std::vector<bool> runs_held(const Log& ftl, const AgePlan& plan) {
  std::vector<bool> held(ftl.striping.stripes, true);
  if (plan.fill == 1) return held;
  const std::int64_t unused = std::ranges::count(plan.uses, StripeUse::kUnused);
  const auto wanted = std::llround(plan.fill * static_cast<double>(held.size()));
  const std::int64_t more = std::max<std::int64_t>(0, wanted - (std::ssize(held) - unused));
  for (std::int64_t run = 0, owed = 0; run < std::ssize(held); ++run) {
    if (plan.uses[run] != StripeUse::kUnused) continue;
    owed += more;
    held[run] = owed >= unused;
    if (held[run]) owed -= unused;
  }
  return held;
}

// The pages of one tenant that hold data, in order.
class MappedPages {
 public:
  MappedPages(std::uint32_t run, const std::vector<bool>& held, std::vector<PageRange> ranges)
      : run_(run), held_(held), ranges_(std::move(ranges)) {
    for (MappedPages counter = *this; counter.advance();) count_ += counter.left_;
  }

  std::uint64_t count() const { return count_; }

  std::uint32_t next() {
    if (left_ == 0) advance();
    --left_;
    return page_++;
  }

 private:
  // To the next pages that are in one run and one range. Returns whether there are any.
  bool advance() {
    while (range_ != ranges_.size()) {
      PageRange& rest = ranges_[range_];
      page_ = rest.first_page;
      left_ = std::min<std::uint64_t>(rest.pages, run_ - page_ % run_);
      rest = {rest.first_page + left_, rest.pages - left_};
      if (rest.pages == 0) ++range_;
      if (held_[page_ / run_]) return true;
    }
    return false;
  }

  std::uint32_t run_;
  const std::vector<bool>& held_;
  std::vector<PageRange> ranges_;
  std::uint64_t count_ = 0;
  std::size_t range_ = 0;
  std::uint32_t page_ = 0;
  std::uint32_t left_ = 0;
};

// Under uniform writes a superblock's valid pages decay with its age, and the oldest is collected.
// Returns the share that is valid by then, on a drive whose closed superblocks are this full.
double victim_share(double fullness) {
  double low = 0;
  double high = 1;
  for (int round = 0; round < 50; ++round) {
    const double middle = (low + high) / 2;
    ((1 - middle) / -std::log(middle) < fullness ? low : high) = middle;
  }
  return high;
}

// Newest first, and adding up to `pages`.
std::vector<std::uint32_t> valid_counts(const Log& ftl, const Tenant& tenant, std::uint64_t pages,
                                        Age age) {
  const std::uint64_t size = ftl.geometry.superblock_data;
  const std::uint64_t closed = age == Age::kFilled ? (pages + size - 1) / size
                                                   : tenant.share.superblocks - tenant.level / size;
  const double last = victim_share(static_cast<double>(pages) / static_cast<double>(closed * size));
  std::vector<std::uint32_t> counts(closed);
  for (std::uint64_t i = 0; i < closed; ++i) {
    const double share =
        std::pow(last, (static_cast<double>(i) + 0.5) / static_cast<double>(closed));
    counts[i] = std::min(pages, static_cast<std::uint64_t>(static_cast<double>(size) * share));
    pages -= counts[i];
  }
  for (std::uint64_t i = 0; pages != 0; i = (i + 1) % closed) {
    if (counts[i] == size) continue;
    ++counts[i];
    --pages;
  }
  return counts;
}

// The host wrote the share of them that each victim frees, and GC the rest. That is also the chain
// that MiDAS would size for uniform writes, since no other does better there.
void adopt_superblocks(Card& card, Log& ftl, Tenant& tenant, const Numbers& numbers,
                       const Numbers& counts) {
  const Geometry& geometry = ftl.geometry;
  const double freed = counts.empty() ? 1 : 1 - 1.0 * counts.back() / geometry.superblock_data;
  std::vector<double> owed(geometry.sets);
  for (std::uint32_t set = 0; set < owed.size(); ++set) owed[set] = 1.0 * set / geometry.sets;
  for (std::uint32_t i = 0; i < numbers.size(); ++i) {
    SuperblockRecord record{.tenant = static_cast<std::uint8_t>(tenant.number),
                            .along = geometry.along};
    if (i < counts.size()) {
      double& to_host = owed[numbers[i] % geometry.sets] += freed;
      record.opened_at = 0 - static_cast<std::uint64_t>((i + 1) * freed * geometry.superblock_data);
      record.members = ftl::first_members(geometry.width);
      record.claimed = geometry.rows;
      record.group = to_host >= 1 ? kFirstGroup : kFirstGcGroup;
      to_host -= std::floor(to_host);
    }
    adopt_superblock(ftl, numbers[i], record, i < counts.size() ? counts[i] : 0);
    store_superblock(ftl, numbers[i], ftl.superblocks[numbers[i]]);
    serve_at_once(card, ftl.memory);
  }
  tenant.chain.superblocks[kFirstGroup] = ftl.placement[group_at(tenant, kFirstGroup)].closed;
  if (counts.empty() || tenant.chain.sized == 0) return;
  // If the load turns out not to be uniform, the controller finds out as it would of any plan.
  Forecast& forecast = ftl.midas.forecasts.edit(tenant.number);
  forecast.is_checked = true;
  forecast.checked_from = ftl.superblocks[numbers[counts.size() - 1]].kept.opened_at;
  forecast.expected_share[kFirstGroup] = static_cast<std::uint32_t>((1 - freed) * kWhole);
}

// A round takes one program unit of every superblock, and deals the next pages out among their
// valid units. So the part of the map that is being written stays in the processor's cache.
void scatter(const LogTables& tables, const Numbers& numbers, Numbers left, MappedPages& pages,
             std::uint64_t seed) {
  const Geometry& geometry = tables.geometry;
  const std::uint32_t runs = geometry.rows * geometry.width;
  std::mt19937_64 random(seed);
  std::vector<std::uint32_t> starts(left.size());
  for (std::uint32_t& start : starts) start = random() % runs;
  std::vector<std::uint32_t> unseen(left.size(), geometry.superblock_data);
  std::vector<std::uint32_t> units(left.size() * geometry.columns + 1);
  std::vector<std::uint32_t> dealt(units.size());
  std::uint64_t dice = random();
  for (std::uint32_t round = 0; round < runs; ++round) {
    std::uint32_t count = 0;
    for (std::uint32_t i = 0; i < left.size(); ++i) {
      const std::uint32_t number = numbers[i];
      const std::uint32_t run = (starts[i] + round) % runs;
      if (run % geometry.width == (number + run / geometry.width) % geometry.width) continue;
      const std::uint32_t first = number * geometry.superblock_units + run * geometry.columns;
      std::uint32_t wanted = left[i];
      std::uint32_t among = unseen[i];
      for (std::uint32_t unit = first; unit < first + geometry.columns; ++unit) {
        dice = dice * 6364136223846793005U + 1442695040888963407U;
        const std::uint32_t is_valid = ((dice >> 32U) * among-- >> 32U) < wanted ? 1 : 0;
        units[count] = unit;
        count += is_valid;
        wanted -= is_valid;
      }
      left[i] = wanted;
      unseen[i] = among;
    }
    if (count == 0) continue;
    for (std::uint32_t i = 0; i < count; ++i) dealt[i] = pages.next();
    std::uint32_t stride = count / 3 + random() % (count / 3 + 1);
    while (std::gcd(stride, count) != 1) ++stride;
    for (std::uint32_t i = 0, at = random() % count; i < count; ++i) {
      tables.map[dealt[at]] = entry_for(on_flash(Unit(units[i])), 0);
      tables.owners[units[i]] = dealt[at] + 1;
      at = at + stride >= count ? at + stride - count : at + stride;
    }
  }
}

// Returns the superblocks that the controller has given each tenant, and has it forget them.
std::vector<Numbers> take_superblocks_back(Log& ftl) {
  std::vector<Numbers> held(ftl.tenant_count);
  for (std::uint32_t number = 0; number < ftl.geometry.superblocks; ++number) {
    held[ftl.superblocks[number].kept.tenant].push_back(number);
  }
  for (std::uint32_t place = 0; place < kMaxTenants * kMaxGroups; ++place) forget_group(ftl, place);
  start_tenants(ftl);
  return held;
}

void age_tenants(Card& card, Log& ftl, const AgePlan& plan) {
  const std::vector<bool> held = runs_held(ftl, plan);
  const std::uint32_t capacity = ftl.config.capacity_pages;
  Tenant* tenant = ftl.tenants;
  for (const Numbers& numbers : take_superblocks_back(ftl)) {
    if (ftl.policy.sizes_groups) tenant->chain = {false, kFirstGcGroup, kFirstGcGroup, {}};
    set_level(ftl, *tenant);
    MappedPages pages(ftl.striping.data, held,
                      is_divided(ftl) ? pages_of(plan.tenancy, tenant->number, capacity)
                                      : std::vector<PageRange>{{0, capacity}});
    const Numbers counts =
        tenant->empties ? Numbers() : valid_counts(ftl, *tenant, pages.count(), plan.age);
    adopt_superblocks(card, ftl, *tenant, numbers, counts);
    scatter(LogTables(card), numbers, counts, pages, plan.seed + tenant->number);
    ++tenant;
  }
}

}  // namespace

void age_log_drive(Card& card, ftl::Ftl& shared, const AgePlan& plan,
                   const std::function<void(LogPast&)>& live) {
  auto& ftl = static_cast<Log&>(shared);
  for (std::uint32_t number = 0; number < ftl.geometry.superblocks; ++number)
    adopt_superblock(ftl, number, {}, 0);
  begin_serving(ftl);
  if (plan.tenancy.chunk_shift != 0) give_tenants(card, ftl, plan.tenancy);
  if (plan.age == Age::kNone) return;
  card.expect_dense_tables();
  age_tenants(card, ftl, plan);
  card.tables().header->sequence = ftl.sequence = kAgedSequence;
  if (live) {
    UntimedLog untimed(card, ftl);
    live(untimed);
    untimed.finish();
  }
  if (plan.with_contents) preload_log_contents(card);
}

}  // namespace omniflash::sim
