#include "host/replay/jobs/spread.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "driver/base/assert.hpp"

namespace omniflash {

using Spread = ReplayJob::Spread;

BlockChooser::BlockChooser(const ReplayJob& job, std::uint64_t blocks, std::uint64_t hot_seed)
    : job_(&job),
      blocks_(blocks),
      hot_seed_(hot_seed),
      bits_(std::max<unsigned>(2, std::bit_width(blocks - 1))),
      given_(blocks) {
  OMNIFLASH_ASSERT(blocks != 0);
  if (job.spread != Spread::kZipf) return;
  least_area_ = area_to(1.5) - 1;
  most_area_ = area_to(static_cast<double>(blocks) + 0.5);
}

// A Feistel network permutes a power of two, and is applied again until it lands on a block.
std::uint64_t BlockChooser::shuffled(std::uint64_t index, std::uint64_t key) const {
  constexpr unsigned kRounds = 6;
  do {
    unsigned low_bits = bits_ / 2;
    for (unsigned round = 0; round < kRounds; ++round, low_bits = bits_ - low_bits) {
      const unsigned high_bits = bits_ - low_bits;
      const std::uint64_t low = index & ((std::uint64_t{1} << low_bits) - 1);
      const std::uint64_t noise = Dice::mix(key + low * kRounds + round) >> (64 - high_bits);
      index = low << high_bits | ((index >> low_bits) ^ noise);
    }
  } while (index >= blocks_);
  return index;
}

// The integral of x^-skew from 1, and its inverse.
double BlockChooser::area_to(double rank) const {
  const double power = 1 - job_->skew;
  return power == 0 ? std::log(rank) : std::expm1(power * std::log(rank)) / power;
}

double BlockChooser::rank_at(double area) const {
  const double power = 1 - job_->skew;
  return std::exp(power == 0 ? area : std::log1p(std::max(power * area, -1.0)) / power);
}

// Hörmann and Derflinger's rejection-inversion: each rank owns the area under the curve within a
// half of it, and keeps as much of that as its probability.
std::uint64_t BlockChooser::zipf_rank(Dice& dice) const {
  for (;;) {
    const double area = std::lerp(least_area_, most_area_, dice.share());
    const double rank = std::clamp(std::round(rank_at(area)), 1.0, static_cast<double>(blocks_));
    if (rank == 1 || area >= area_to(rank + 0.5) - std::pow(rank, -job_->skew)) {
      return static_cast<std::uint64_t>(rank) - 1;
    }
  }
}

std::uint64_t BlockChooser::in_zone(Dice& dice) const {
  double left = dice.share();
  double begin = 0;
  std::size_t zone = 0;
  for (; zone + 1 < job_->zones.size() && left >= job_->zones[zone].first; ++zone) {
    left -= job_->zones[zone].first;
    begin += job_->zones[zone].second;
  }
  const double place = begin + job_->zones[zone].second * dice.share();
  return std::min(static_cast<std::uint64_t>(place * static_cast<double>(blocks_)), blocks_ - 1);
}

std::uint64_t BlockChooser::next(Dice& dice) {
  switch (job_->spread) {
    case Spread::kEachOnce:
      if (given_ == blocks_) {
        given_ = 0;
        order_key_ = dice.next();
      }
      return shuffled(given_++, order_key_);
    case Spread::kZipf:
      return shuffled(zipf_rank(dice), hot_seed_);
    case Spread::kPareto: {
      const double place = std::pow(dice.share(), std::log(job_->skew) / std::log1p(-job_->skew));
      const auto rank = static_cast<std::uint64_t>(place * static_cast<double>(blocks_));
      return shuffled(std::min(rank, blocks_ - 1), hot_seed_);
    }
    case Spread::kZoned:
      return in_zone(dice);
    case Spread::kUniform:
      break;
  }
  return dice.below(blocks_);
}

}  // namespace omniflash
