#include "sim/model/ageing/plane_filler.hpp"

#include <algorithm>

#include "hls/ftl/blocks.hpp"
#include "sim/model/ageing/occupancy.hpp"

namespace omniflash::sim {
namespace {

using namespace ftl;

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

}  // namespace

PlaneFiller::PlaneFiller(const Tables& tables, const Ftl& ftl, PlaneId plane,
                         std::size_t valid_pages, Age age, std::mt19937_64& random)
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

}  // namespace omniflash::sim
