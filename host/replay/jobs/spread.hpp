// Chooses among the blocks of a job's span, in constant time and memory.
#pragma once

#include "host/replay/jobs/dice.hpp"
#include "host/replay/replay.hpp"

namespace omniflash {

class BlockChooser {
 public:
  // The job must outlive this. Choosers with one `hot_seed` agree on which blocks are popular.
  BlockChooser(const ReplayJob& job, std::uint64_t blocks, std::uint64_t hot_seed);

  std::uint64_t next(Dice& dice);

 private:
  std::uint64_t shuffled(std::uint64_t index, std::uint64_t key) const;
  std::uint64_t zipf_rank(Dice& dice) const;
  std::uint64_t in_zone(Dice& dice) const;
  double area_to(double rank) const;
  double rank_at(double area) const;

  const ReplayJob* job_;
  std::uint64_t blocks_;
  std::uint64_t hot_seed_;
  unsigned bits_;
  std::uint64_t order_key_ = 0;
  std::uint64_t given_;
  double least_area_ = 0;
  double most_area_ = 0;
};

}  // namespace omniflash
