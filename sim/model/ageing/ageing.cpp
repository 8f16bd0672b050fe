#include "sim/model/ageing/ageing.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <utility>

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/stamps.hpp"
#include "sim/model/ageing/occupancy.hpp"
#include "sim/model/ageing/plane_filler.hpp"
#include "sim/model/controller.hpp"
#include "sim/model/log/ageing.hpp"

namespace omniflash::sim {
namespace {

using namespace ftl;

constexpr std::size_t kFetchedAhead = 16;

// AgePlan::uses in a quarter of the memory, which the tables are about to need.
struct UseBits {
  explicit UseBits(const std::vector<StripeUse>& uses) : used(uses.size()), written(uses.size()) {
    for (std::size_t stripe = 0; stripe < uses.size(); ++stripe) {
      if (uses[stripe] == StripeUse::kUnused) continue;
      used[stripe] = true;
      written[stripe] = uses[stripe] == StripeUse::kWritten;
    }
  }

  std::vector<bool> used;
  std::vector<bool> written;
};

// std::shuffle differs between C++ libraries, and a seed must give the same drive everywhere.
void shuffle(std::span<std::uint32_t> rows, std::mt19937_64& random) {
  for (std::size_t count = rows.size(); count > 1; --count) {
    std::swap(rows[count - 1], rows[(random() >> 32U) * count >> 32U]);
  }
}

// The stripes of a group that get data, by their rows, in the order that they fill its blocks.
//
// Under kPaper those that the workload uses come last, in the full blocks, mixed with at least as
// much other data as it overwrites. Otherwise its writes would empty the victims before GC got
// there.
std::vector<std::uint32_t> choose_rows(const Ftl& ftl, const AgePlan& plan, const UseBits& uses,
                                       std::uint32_t group, std::mt19937_64& random) {
  const Striping& striping = ftl.striping;
  std::vector<std::uint32_t> used;
  std::vector<std::uint32_t> chosen;
  chosen.reserve(striping.rows);
  std::uint32_t written = 0;
  for (std::uint32_t row = 0, stripe = group; stripe < striping.stripes;
       ++row, stripe += striping.groups) {
    (uses.used[stripe] ? used : chosen).push_back(row);
    if (uses.written[stripe]) ++written;
  }
  const auto dense =
      static_cast<std::uint32_t>(std::min<std::size_t>(used.size() + written, striping.rows));
  const std::size_t total = plan.age == Age::kPaper ? paper_valid_pages(ftl.config, dense)
                                                    : std::llround(plan.fill * striping.rows);
  chosen.resize(std::min(chosen.size(), total - std::min(total, used.size())));
  chosen.insert(chosen.end(), used.begin(), used.end());
  const std::size_t mixed =
      plan.age == Age::kPaper ? std::min<std::size_t>(dense, chosen.size()) : chosen.size();
  shuffle(std::span(chosen).last(mixed), random);
  return chosen;
}

// With no parity a stripe is one page, and random stores all over the map would take most of the
// time. So those entries are gathered by row, and then stored in order.
void store_gathered(const Tables& tables, std::span<const std::uint32_t> gathered,
                    std::uint32_t group, std::uint32_t groups) {
  for (std::size_t row = 0; row < gathered.size(); ++row) {
    if (gathered[row] == 0) continue;
    __builtin_prefetch(tables.map + (row + kFetchedAhead) * groups + group, 1);
    tables.map[row * groups + group] = gathered[row];
    tables.make_live(StripeId(row * groups + group));
  }
}

// The planes fill side by side, so that each stripe's line of the map is fetched only once.
void fill_group(Card& card, const Ftl& ftl, std::uint32_t group, const AgePlan& plan,
                std::span<const std::uint32_t> rows, std::mt19937_64& random) {
  const Tables tables = card.tables();
  const Striping striping = ftl.striping;
  const std::uint32_t width = striping.width;
  std::vector<PlaneFiller> fillers;
  fillers.reserve(width);
  for (std::uint32_t i = 0; i < width; ++i) {
    fillers.emplace_back(tables, ftl, PlaneId{group * width + i}, rows.size(), plan.age, random);
  }
  std::vector<std::uint32_t> gathered(striping.has_parity ? 0 : striping.rows);
  const auto entries_of = [&](std::uint32_t row) {
    return striping.has_parity ? tables.map + std::size_t{row * striping.groups + group} * width
                               : &gathered[row];
  };
  for (std::size_t at = 0; at < rows.size(); ++at) {
    __builtin_prefetch(entries_of(rows[std::min(at + kFetchedAhead, rows.size() - 1)]), 1);
    const StripePlace place = striping.place(StripeId{rows[at] * striping.groups + group});
    if (striping.has_parity) tables.make_live(place.stripe);
    std::uint32_t* entries = entries_of(rows[at]);
    for (std::uint32_t position = 0; position < width; ++position) {
      const MemberId member = striping.member(place.stripe, position);
      const PlaneId plane = striping.plane_of(place, position);
      const PhysicalPage page = fillers[raw(plane) - place.first_plane].next();
      entries[position] = raw(page) + 1;
      tables.owners[tables.drive_page(plane, page)] = raw(member) + 1;
      if (ftl.config.check_spares) tables.stamps[raw(member)] = stamp_of(kAgedSequence);
      if (plan.with_contents) card.store().preload(tables.drive_page(plane, page), member);
    }
  }
  store_gathered(tables, gathered, group, striping.groups);
}

void fill_buffer(Card& card, const Ftl& ftl, const AgePlan& plan) {
  const std::vector<std::uint32_t>& pages = plan.buffered;
  const Tables tables = card.tables();
  for (std::uint32_t slot = 0; slot < pages.size(); ++slot) {
    std::byte* data = &card.memory()[slot_page(ftl, slot)];
    if (plan.with_contents) fill_pattern(data, pages[slot], 0);
    tables.slots[slot] = {++tables.header->sequence, LogicalPage{pages[slot]},
                          crc32c_of(data, kPageBytes)};
  }
}

}  // namespace

void age_drive(Card& card, Ftl& ftl, AgePlan plan) {
  if (card.profile().is_log()) return age_log_drive(card, ftl, plan);
  if (plan.age == Age::kNone) return resume_from_tables(card, ftl);
  const UseBits uses(std::exchange(plan.uses, {}));
  card.expect_dense_tables();
  std::mt19937_64 random(plan.seed);
  for (std::uint32_t group = 0; group < ftl.striping.groups; ++group) {
    fill_group(card, ftl, group, plan, choose_rows(ftl, plan, uses, group, random), random);
  }
  fill_buffer(card, ftl, plan);
  resume_from_tables(card, ftl);
}

}  // namespace omniflash::sim
