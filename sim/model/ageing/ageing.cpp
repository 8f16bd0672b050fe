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
#include "sim/model/controller.hpp"
#include "sim/model/log/ageing.hpp"

namespace omniflash::sim {
namespace {

using namespace ftl;

// std::shuffle differs between C++ libraries, and a seed must give the same drive everywhere.
void shuffle(std::span<StripePlace> stripes, std::mt19937_64& random) {
  for (std::size_t count = stripes.size(); count > 1; --count) {
    std::swap(stripes[count - 1], stripes[(random() >> 32U) * count >> 32U]);
  }
}

// The stripes of a group that get data, in the order that they fill its blocks.
//
// Under kPaper those that the workload uses come last, in the full blocks, mixed with at least as
// much other data as it overwrites. Otherwise its writes would empty the victims before GC got
// there.
std::vector<StripePlace> choose_stripes(const Ftl& ftl, const AgePlan& plan, std::uint32_t group,
                                        std::mt19937_64& random) {
  const Striping& striping = ftl.striping;
  std::vector<StripePlace> used;
  std::uint32_t written = 0;
  for (std::uint32_t stripe = group; stripe < striping.stripes; stripe += striping.groups) {
    if (plan.uses[stripe] != StripeUse::kUnused) used.push_back(striping.place(StripeId{stripe}));
    if (plan.uses[stripe] == StripeUse::kWritten) ++written;
  }
  const auto dense =
      static_cast<std::uint32_t>(std::min<std::size_t>(used.size() + written, striping.rows));
  const std::size_t total = plan.age == Age::kPaper ? paper_valid_pages(ftl.config, dense)
                                                    : std::llround(plan.fill * striping.rows);
  std::vector<StripePlace> chosen;
  chosen.reserve(std::max(total, used.size()));
  for (std::uint32_t stripe = group;
       stripe < striping.stripes && chosen.size() + used.size() < total;
       stripe += striping.groups) {
    if (plan.uses[stripe] == StripeUse::kUnused) chosen.push_back(striping.place(StripeId{stripe}));
  }
  chosen.insert(chosen.end(), used.begin(), used.end());
  const std::size_t mixed =
      plan.age == Age::kPaper ? std::min<std::size_t>(dense, chosen.size()) : chosen.size();
  shuffle(std::span(chosen).last(mixed), random);
  return chosen;
}

Block& use_block(const Tables& tables, const Ftl& ftl, PlaneId plane, std::uint32_t number,
                 std::uint32_t written) {
  Block& block = tables.blocks[block_index(ftl, plane, BlockId{number})];
  // As if all planes had filled their blocks in step.
  block.opened = 2 + std::uint64_t{number} * ftl.config.pages_per_block * ftl.striping.planes;
  block.claimed = block.written = written;
  tables.header->sequence = std::max(tables.header->sequence, block.opened);
  return block;
}

Occupancy closed_occupancy(const Config& config, Age age, std::uint32_t valid_pages,
                           std::mt19937_64& random) {
  if (age == Age::kPaper) return paper_occupancy(config, valid_pages, random);
  if (age == Age::kSteady) return steady_occupancy(config, valid_pages);
  const std::uint32_t pages = config.pages_per_block;
  Occupancy occupancy(valid_pages / pages, pages);
  if (valid_pages % pages != 0) occupancy.push_back(valid_pages % pages);
  return occupancy;
}

// Chooses how full each of a plane's blocks is, and then gives out the valid pages in order, spread
// evenly over what is written of each block.
class PlaneFiller {
 public:
  PlaneFiller(const Tables& tables, const Ftl& ftl, PlaneId plane, std::size_t valid_pages, Age age,
              std::mt19937_64& random)
      : pages_per_block_(ftl.config.pages_per_block),
        blocks_(&tables.blocks[block_index(ftl, plane, BlockId{0})]) {
    const std::uint32_t pages = pages_per_block_;
    // Open blocks filled to random depths keep the planes from all starting GC at the same moment.
    const std::size_t host_depth = std::min<std::size_t>(1 + random() % (pages - 1), valid_pages);
    const std::size_t gc_depth =
        std::min<std::size_t>(1 + random() % (pages - 1), valid_pages - host_depth);
    const std::size_t in_closed = valid_pages - host_depth - gc_depth;
    std::uint32_t number = 0;
    for (const std::uint32_t valid : closed_occupancy(ftl.config, age, in_closed, random)) {
      use_block(tables, ftl, plane, number++, pages).valid = valid;
    }
    for (const std::size_t depth : {host_depth, gc_depth}) {
      // The FTL reopens it as it resumes.
      if (depth != 0) use_block(tables, ftl, plane, number++, depth).valid = depth;
    }
  }

  PhysicalPage next() {
    while (left_ == 0) {
      const Block& block = blocks_[next_block_];
      page_ = next_block_++ * pages_per_block_;
      left_ = valid_ = block.valid;
      if (valid_ != 0) gap_ = {block.written / valid_, block.written % valid_};
      owed_ = 0;
    }
    --left_;
    owed_ += gap_.remainder;
    const std::uint32_t carried = owed_ >= valid_ ? 1 : 0;
    owed_ -= carried * valid_;
    return PhysicalPage{std::exchange(page_, page_ + gap_.quotient + carried)};
  }

 private:
  std::uint32_t pages_per_block_;
  const Block* blocks_;
  std::uint32_t next_block_ = 0;
  std::uint32_t page_ = 0;
  std::uint32_t valid_ = 0;
  std::uint32_t left_ = 0;
  Division gap_{};
  std::uint32_t owed_ = 0;
};

// The planes fill side by side, so that each stripe's line of the map is fetched only once.
void fill_group(Card& card, const Ftl& ftl, std::uint32_t group, const AgePlan& plan,
                std::mt19937_64& random) {
  constexpr std::size_t kFetchedAhead = 16;
  const Tables tables = card.tables();
  const Striping striping = ftl.striping;
  const std::vector<StripePlace> stripes = choose_stripes(ftl, plan, group, random);
  std::vector<PlaneFiller> fillers;
  for (std::uint32_t i = 0; i < striping.width; ++i) {
    fillers.emplace_back(tables, ftl, PlaneId{group * striping.width + i}, stripes.size(), plan.age,
                         random);
  }
  for (std::size_t at = 0; at < stripes.size(); ++at) {
    const StripeId soon = stripes[std::min(at + kFetchedAhead, stripes.size() - 1)].stripe;
    __builtin_prefetch(&tables.map[raw(striping.member(soon, 0))], 1);
    const StripePlace place = stripes[at];
    tables.make_live(place.stripe);
    for (std::uint32_t position = 0; position < striping.width; ++position) {
      const MemberId member = striping.member(place.stripe, position);
      const PlaneId plane = striping.plane_of(place, position);
      const PhysicalPage page = fillers[raw(plane) - place.first_plane].next();
      tables.place(member, plane, page);
      if (ftl.config.check_spares) tables.stamps[raw(member)] = stamp_of(kAgedSequence);
      if (plan.with_contents) card.store().preload(drive_page(ftl, plane, page), member);
    }
  }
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

void age_drive(Card& card, Ftl& ftl, const AgePlan& plan) {
  if (card.profile().is_log()) return age_log_drive(card, ftl, plan);
  if (plan.age == Age::kNone) return resume_from_tables(card, ftl);
  card.expect_dense_tables();
  std::mt19937_64 random(plan.seed);
  for (std::uint32_t group = 0; group < ftl.striping.groups; ++group) {
    fill_group(card, ftl, group, plan, random);
  }
  fill_buffer(card, ftl, plan);
  resume_from_tables(card, ftl);
}

}  // namespace omniflash::sim
