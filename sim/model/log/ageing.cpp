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
#include "sim/model/log/untimed_log.hpp"
#include "sim/model/memory_port.hpp"

namespace omniflash::sim {
namespace {

using namespace ftl::log;
using ftl::raw;

// The pages that hold data, in order: all that the workload uses, and others spread evenly among
// the rest until the drive is as full as asked.
class MappedPages {
 public:
  MappedPages(const Log& ftl, const AgePlan& plan)
      : run_(ftl.striping.data), held_(ftl.striping.stripes, true) {
    const std::uint64_t capacity = ftl.config.capacity_pages;
    count_ = capacity;
    if (plan.fill == 1) return;
    const std::int64_t unused = std::ranges::count(plan.uses, StripeUse::kUnused);
    const auto wanted = std::llround(plan.fill * static_cast<double>(held_.size()));
    const std::int64_t more = std::max<std::int64_t>(0, wanted - (std::ssize(held_) - unused));
    for (std::int64_t run = 0, owed = 0; run < std::ssize(held_); ++run) {
      if (plan.uses[run] != StripeUse::kUnused) continue;
      owed += more;
      held_[run] = owed >= unused;
      if (held_[run]) owed -= unused;
      if (!held_[run]) count_ -= std::min<std::uint64_t>(run_, capacity - run * run_);
    }
  }

  std::uint64_t count() const { return count_; }

  std::uint32_t next() {
    for (; left_ == 0; ++next_run_) {
      page_ = next_run_ * run_;
      if (held_[next_run_]) left_ = run_;
    }
    --left_;
    return page_++;
  }

 private:
  std::uint32_t run_;
  std::vector<bool> held_;
  std::uint64_t count_;
  std::uint32_t next_run_ = 0;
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
std::vector<std::uint32_t> valid_counts(const Log& ftl, std::uint64_t pages, Age age) {
  const std::uint64_t size = ftl.geometry.superblock_data;
  const std::uint64_t closed =
      age == Age::kFilled ? (pages + size - 1) / size : ftl.geometry.superblocks - ftl.level / size;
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
void adopt_superblocks(Card& card, Log& ftl, const std::vector<std::uint32_t>& counts) {
  const Geometry& geometry = ftl.geometry;
  const double freed = counts.empty() ? 1 : 1 - 1.0 * counts.back() / geometry.superblock_data;
  std::vector<double> owed(geometry.sets);
  for (std::uint32_t set = 0; set < owed.size(); ++set) owed[set] = 1.0 * set / geometry.sets;
  for (std::uint32_t number = 0; number < geometry.superblocks; ++number) {
    SuperblockRecord record{};
    if (number < counts.size()) {
      double& to_host = owed[number % geometry.sets] += freed;
      record = {0 - static_cast<std::uint64_t>((number + 1) * freed * geometry.superblock_data),
                0,
                ftl::first_members(geometry.width),
                0,
                0,
                geometry.rows,
                static_cast<std::uint16_t>(to_host >= 1 ? kFirstGroup : kFirstGcGroup)};
      to_host -= std::floor(to_host);
    }
    adopt_superblock(ftl, number, record);
    Superblock& superblock = ftl.superblocks.edit(number);
    superblock.valid = number < counts.size() ? counts[number] : 0;
    ftl.valid_pages += superblock.valid;
    store_superblock(ftl, number, superblock);
    serve_at_once(card, ftl.memory);
  }
  ftl.chain.superblocks[kFirstGroup] = ftl.placement[kFirstGroup].closed;
}

// A round takes one program unit of every superblock, and deals the next pages out among their
// valid units. So the part of the map that is being written stays in the processor's cache.
void scatter(const LogTables& tables, std::vector<std::uint32_t> left, MappedPages& pages,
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
    for (std::uint32_t number = 0; number < left.size(); ++number) {
      const std::uint32_t run = (starts[number] + round) % runs;
      if (run % geometry.width == (number + run / geometry.width) % geometry.width) continue;
      const std::uint32_t first = number * geometry.superblock_units + run * geometry.columns;
      std::uint32_t wanted = left[number];
      std::uint32_t among = unseen[number];
      for (std::uint32_t unit = first; unit < first + geometry.columns; ++unit) {
        dice = dice * 6364136223846793005U + 1442695040888963407U;
        const std::uint32_t is_valid = ((dice >> 32U) * among-- >> 32U) < wanted ? 1 : 0;
        units[count] = unit;
        count += is_valid;
        wanted -= is_valid;
      }
      left[number] = wanted;
      unseen[number] = among;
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

}  // namespace

void age_log_drive(Card& card, ftl::Ftl& shared, const AgePlan& plan,
                   const std::function<void(LogPast&)>& live) {
  auto& ftl = static_cast<Log&>(shared);
  const LogTables tables(card);
  start_midas(ftl);
  if (plan.age == Age::kNone) {
    adopt_superblocks(card, ftl, {});
    return begin_serving(ftl);
  }
  card.expect_dense_tables();
  if (ftl.policy.sizes_groups) ftl.chain = {false, kFirstGcGroup, kFirstGcGroup, {}};
  set_level(ftl);
  MappedPages pages(ftl, plan);
  const std::vector<std::uint32_t> counts = valid_counts(ftl, pages.count(), plan.age);
  adopt_superblocks(card, ftl, counts);
  scatter(tables, counts, pages, plan.seed);
  card.tables().header->sequence = ftl.sequence = kAgedSequence;
  if (live) {
    UntimedLog untimed(card, ftl);
    live(untimed);
    untimed.finish();
  }
  if (plan.with_contents) preload_log_contents(card);
  begin_serving(ftl);
}

}  // namespace omniflash::sim
