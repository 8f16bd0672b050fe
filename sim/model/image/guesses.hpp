// The pages that a repair has taken from flash on trust. One of them may have been trimmed.
#pragma once

#include <vector>

#include "sim/model/card.hpp"

namespace omniflash::sim::image {

struct Guess {
  std::uint32_t page;
  std::uint64_t sequence;  // the controller's, when this copy was last known to count
};

// In the order of their pages. For a card whose controller has recovered, and done nothing else
// yet.
std::vector<Guess> list_guesses(Card& card);

}  // namespace omniflash::sim::image
