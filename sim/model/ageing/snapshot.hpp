// Carries where a drive's pages lie over to a new drive, so that a long ageing need not be
// repeated. The bytes mean something only to the same build.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "hls/ftl/state.hpp"
#include "sim/model/card.hpp"

namespace omniflash::sim {

// The drive must be idle, and have no bad blocks. Trims that are still buffered are left out.
void save_snapshot(Card& card, const ftl::Ftl& ftl,
                   const std::function<void(std::span<const std::byte>)>& write);

// In place of age_drive, for a drive of the same geometry, stripes and buffer. `with_contents` is
// as in AgePlan, and parity is then that of whole stripes.
void load_snapshot(Card& card, ftl::Ftl& ftl, bool with_contents,
                   const std::function<void(std::span<std::byte>)>& read);

}  // namespace omniflash::sim
