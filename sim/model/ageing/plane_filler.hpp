// Chooses how full each of an aged plane's blocks is, and then gives out the valid pages in order,
// spread evenly over what is written of each block.
#pragma once

#include <cstdint>
#include <random>
#include <utility>

#include "sim/model/ageing/ageing.hpp"

namespace omniflash::sim {

class PlaneFiller {
 public:
  // Stores the blocks' records in `tables`.
  PlaneFiller(const Tables& tables, const ftl::Ftl& ftl, ftl::PlaneId plane,
              std::size_t valid_pages, Age age, std::mt19937_64& random);

  ftl::PhysicalPage next() {
    while (left_ == 0) {
      const ftl::Block& block = blocks_[next_block_];
      page_ = next_block_++ * pages_per_block_;
      left_ = valid_ = block.valid;
      if (valid_ != 0) gap_ = {block.written / valid_, block.written % valid_};
      owed_ = 0;
    }
    --left_;
    owed_ += gap_.remainder;
    const std::uint32_t carried = owed_ >= valid_ ? 1 : 0;
    owed_ -= carried * valid_;
    return ftl::PhysicalPage{std::exchange(page_, page_ + gap_.quotient + carried)};
  }

 private:
  std::uint32_t pages_per_block_;
  const ftl::Block* blocks_;
  std::uint32_t next_block_ = 0;
  std::uint32_t page_ = 0;
  std::uint32_t valid_ = 0;
  std::uint32_t left_ = 0;
  Division gap_{};
  std::uint32_t owed_ = 0;
};

}  // namespace omniflash::sim
