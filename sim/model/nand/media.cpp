#include "sim/model/nand/media.hpp"

#include <algorithm>
#include <cmath>

#include "sim/model/nand/pattern.hpp"

namespace omniflash::sim {
namespace {

// The mean bit errors of a freshly programmed page, as shares of what ECC corrects.
constexpr double kErrorsWhenNew = 0.01;
constexpr double kErrorsAddedAtRatedLife = 0.15;
// The chance that a block fails in one cycle at its rated life: half in the erase, half in
// programs.
constexpr double kFailureAtRatedLife = 0.002;
// Far more than any ECC corrects, and small enough to keep exp(-mean) above zero.
constexpr double kMostMeanErrors = 700;

double unit(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

}  // namespace

void Media::wear_as(const Endurance& endurance, const ftl::Block* blocks, std::uint64_t seed) {
  endurance_ = endurance;
  blocks_ = blocks;
  draws_ = seed << 32U;
}

bool Media::left_factory_bad(std::uint32_t block) const {
  return unit(pattern_seed(block, ~0U)) < endurance_.bad_block_share;
}

void Media::kill_channel(std::uint32_t channel) {
  for (std::uint32_t depth = 0; depth < config_.planes_per_channel; ++depth) {
    kill_plane(depth * config_.channels + channel);
  }
}

double Media::wear(std::uint32_t block) const {
  return static_cast<double>(blocks_[block].erase_count) / endurance_.rated_erases;
}

double Media::draw() {
  ++draws_;
  return unit(pattern_seed(static_cast<std::uint32_t>(draws_), draws_ >> 32U));
}

bool Media::fails(std::uint32_t block, std::uint32_t& injected, double share_of_cycle) {
  if (injected != 0) {
    --injected;
    return true;
  }
  if (is_dead(block / config_.blocks_per_plane) || left_factory_bad(block)) return true;
  return endurance_.rated_erases != 0 &&
         draw() < share_of_cycle * kFailureAtRatedLife * std::pow(wear(block), 4);
}

bool Media::program_fails(std::uint32_t block) {
  return fails(block, failing_programs_, 0.5 / config_.pages_per_block);
}

bool Media::erase_fails(std::uint32_t block) { return fails(block, failing_erases_, 0.5); }

// A Poisson count, by walking up its distribution.
std::uint32_t Media::new_bit_errors(std::uint32_t block) {
  if (endurance_.rated_erases == 0) return 0;
  const double share = kErrorsWhenNew + kErrorsAddedAtRatedLife * wear(block) * wear(block);
  const double mean = std::min(share * config_.ecc_bits, kMostMeanErrors);
  double chance = std::exp(-mean);
  std::uint32_t errors = 0;
  double rest = draw() - chance;
  while (rest > 0 && chance > 0) {
    chance *= mean / ++errors;
    rest -= chance;
  }
  return errors;
}

}  // namespace omniflash::sim
