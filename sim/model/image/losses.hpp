// What the salvage of either layout asks about an image that has just been loaded.
#pragma once

#include <algorithm>

#include "sim/model/card.hpp"
#include "sim/model/health.hpp"
#include "sim/model/image/state.hpp"

namespace omniflash::sim::image {

class Losses {
 public:
  explicit Losses(const Card& card, const Damage& damage) : card_(card), damage_(damage) {}

  // For a record of at most a page.
  bool is_lost(CardAddress address, std::uint64_t bytes) const {
    const auto has = [&](CardAddress byte) {
      const std::uint64_t page = (byte - card_.layout().ftl.header) / kPageBytes;
      return std::ranges::binary_search(damage_.lost_table_pages, page);
    };
    return has(address) || has(address + bytes - 1);
  }

  bool is_useless(CardAddress address, std::uint64_t bytes) const {
    return is_lost(address, bytes) || !find_ram_damage(card_, address, bytes).empty();
  }

  bool has_lost_fill(std::uint32_t block) const {
    return is_lost(card_.layout().ftl.buffer + std::uint64_t{block} * sizeof(Fill), sizeof(Fill));
  }

 private:
  const Card& card_;
  const Damage& damage_;
};

}  // namespace omniflash::sim::image
