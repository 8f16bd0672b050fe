#include "sim/model/ageing/occupancy.hpp"

#include <algorithm>
#include <cmath>

#include "hls/ftl/blocks.hpp"

namespace omniflash::sim {
namespace {

constexpr std::uint32_t kOpenBlocks = 2;

struct VictimRange {
  explicit VictimRange(std::uint32_t pages)
      // Greedy GC takes the emptiest, so the range starts a little inside the paper's.
      : low(std::max(1U, (pages * 26 + 50) / 100)), high(std::max(low, pages * 30 / 100)) {}

  std::uint32_t low;
  std::uint32_t high;
};

std::uint32_t blocks_for(std::uint32_t pages, const ftl::Config& config) {
  return (pages + config.pages_per_block - 1) / config.pages_per_block;
}

// Closed blocks at the GC threshold, or more if the data needs them.
std::uint32_t closed_blocks(const ftl::Config& config, std::uint32_t valid_pages) {
  const std::uint32_t others =
      std::min(config.gc_below_blocks + kOpenBlocks, config.blocks_per_plane);
  return std::max(config.blocks_per_plane - others, blocks_for(valid_pages, config));
}

// Under uniform writes a block's valid share decays exponentially with its age, from 1 to the
// share v at which it is collected, so the mean over all blocks is (v - 1) / ln v. Solves for v.
double victim_share(double mean) {
  double low = 1e-12;
  double high = 1;
  for (int i = 0; i < 50; ++i) {
    const double middle = (low + high) / 2;
    ((middle - 1) / std::log(middle) < mean ? low : high) = middle;
  }
  return low;
}

// Gives each block what `wanted` asks for, as far as the total allows.
template <typename Wanted>
Occupancy distribute(std::uint32_t blocks, std::uint32_t pages_per_block, std::uint32_t total,
                     Wanted wanted) {
  Occupancy occupancy(blocks);
  for (std::uint32_t i = 0; i < blocks; ++i) {
    const std::uint32_t later = (blocks - 1 - i) * pages_per_block;
    const std::uint32_t least = total > later ? total - later : 0;
    occupancy[i] = std::clamp<std::uint32_t>(wanted(i), least, std::min(total, pages_per_block));
    total -= occupancy[i];
  }
  return occupancy;
}

}  // namespace

std::uint32_t paper_valid_pages(const ftl::Config& config, std::uint32_t dense) {
  const VictimRange range(config.pages_per_block);
  const std::uint32_t full = blocks_for(dense, config);
  const std::uint32_t victims = closed_blocks(config, dense) - full;
  const std::uint32_t in_victims =
      victims / 2 * (range.low + range.high) + victims % 2 * range.high;
  return std::min(ftl::Striping(config).rows,
                  (full + kOpenBlocks) * config.pages_per_block + in_victims);
}

Occupancy paper_occupancy(const ftl::Config& config, std::uint32_t valid_pages,
                          std::mt19937_64& random) {
  const VictimRange range(config.pages_per_block);
  std::uint32_t drawn = 0;
  // Each pair of blocks sums to the same, so that the last ones are not left short.
  const auto wanted = [&](std::uint32_t block) {
    drawn = block % 2 == 0 ? range.low + random() % (range.high - range.low + 1)
                           : range.low + range.high - drawn;
    return drawn;
  };
  return distribute(closed_blocks(config, valid_pages), config.pages_per_block, valid_pages,
                    wanted);
}

Occupancy steady_occupancy(const ftl::Config& config, std::uint32_t valid_pages) {
  const double pages = config.pages_per_block;
  const auto share_with = [&](std::uint32_t blocks) {
    return victim_share(valid_pages / (blocks * pages));
  };
  // GC passes over victims that free almost nothing, so on a full drive free space settles lower.
  const std::uint32_t most = config.blocks_per_plane - config.force_below_blocks - kOpenBlocks;
  std::uint32_t blocks = std::max(1U, closed_blocks(config, valid_pages));
  while (blocks < most && share_with(blocks) * pages > ftl::most_valid_worth_collecting(config))
    ++blocks;

  const double share = share_with(blocks);
  double owed = 0;
  const auto wanted = [&](std::uint32_t block) {
    owed += pages * std::pow(share, (blocks - block - 0.5) / blocks);
    const double whole = std::floor(owed + 0.5);
    owed -= whole;
    return static_cast<std::uint32_t>(whole);
  };
  return distribute(blocks, config.pages_per_block, valid_pages, wanted);
}

}  // namespace omniflash::sim
