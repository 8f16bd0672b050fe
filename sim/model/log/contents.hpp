// Gives the flash of a directly built drive of the log layout what its tables say that it holds.
#pragma once

#include "sim/model/card.hpp"

namespace omniflash::sim {

// Each valid unit gets version 0 of its page's pattern, each stale one zeros, and parity their XOR.
void preload_log_contents(Card& card);

}  // namespace omniflash::sim
