#include "sim/model/ageing/ageing.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/stamps.hpp"
#include "sim/model/ageing/occupancy.hpp"
#include "sim/model/controller.hpp"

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

// Spreads `stripes` over the first `written` pages of a block.
void fill_block(Card& card, const Ftl& ftl, PlaneId plane, std::uint32_t number,
                std::uint32_t written, std::span<const StripePlace> stripes, bool with_contents) {
  const std::uint32_t width = ftl.striping.width;
  const std::uint32_t offset_in_group = raw(plane) % width;
  const auto valid = static_cast<std::uint32_t>(stripes.size());
  const Tables tables = card.tables();
  use_block(tables, ftl, plane, number, written).valid = valid;
  for (std::uint32_t i = 0; i < valid; ++i) {
    const StripePlace& place = stripes[i];
    const std::uint32_t position =
        offset_in_group - place.rotation + (offset_in_group < place.rotation ? width : 0);
    const MemberId member = ftl.striping.member(place.stripe, position);
    const PhysicalPage page = page_in(ftl, BlockId{number}, i * written / valid);
    tables.place(member, plane, page);
    if (ftl.config.check_spares) tables.stamps[raw(member)] = stamp_of(kAgedSequence);
    if (with_contents) card.store().preload(drive_page(ftl, plane, page), member);
  }
}

void fill_plane(Card& card, const Ftl& ftl, PlaneId plane, std::span<const StripePlace> stripes,
                const AgePlan& plan, std::mt19937_64& random) {
  const Age age = plan.age;
  const std::uint32_t pages = ftl.config.pages_per_block;
  // Open blocks filled to random depths keep the planes from all starting GC at the same moment.
  const std::size_t host_depth = std::min<std::size_t>(1 + random() % (pages - 1), stripes.size());
  const std::size_t gc_depth =
      std::min<std::size_t>(1 + random() % (pages - 1), stripes.size() - host_depth);
  const std::size_t in_closed = stripes.size() - host_depth - gc_depth;
  std::uint32_t number = 0;
  const auto fill_next = [&](std::uint32_t written, std::uint32_t valid) {
    fill_block(card, ftl, plane, number++, written, stripes.first(valid), plan.with_contents);
    stripes = stripes.subspan(valid);
  };
  Occupancy occupancy;
  if (age == Age::kFilled) {
    occupancy.assign(in_closed / pages, pages);
    if (in_closed % pages != 0) occupancy.push_back(in_closed % pages);
  } else {
    occupancy = age == Age::kPaper ? paper_occupancy(ftl.config, in_closed, random)
                                   : steady_occupancy(ftl.config, in_closed);
  }
  for (const std::uint32_t valid : occupancy) fill_next(pages, valid);
  for (const std::size_t depth : {host_depth, gc_depth}) {
    if (depth != 0) fill_next(depth, depth);  // the FTL reopens it as it resumes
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
  if (plan.age == Age::kNone) return resume_from_tables(card, ftl);
  card.expect_dense_tables();
  const Tables tables = card.tables();
  std::mt19937_64 random(plan.seed);
  for (std::uint32_t group = 0; group < ftl.striping.groups; ++group) {
    const std::vector<StripePlace> stripes = choose_stripes(ftl, plan, group, random);
    for (const StripePlace& place : stripes) tables.make_live(place.stripe);
    for (std::uint32_t i = 0; i < ftl.striping.width; ++i) {
      fill_plane(card, ftl, PlaneId{group * ftl.striping.width + i}, stripes, plan, random);
    }
  }
  fill_buffer(card, ftl, plan);
  resume_from_tables(card, ftl);
}

}  // namespace omniflash::sim
