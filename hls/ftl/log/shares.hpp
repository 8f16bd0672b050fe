// Which dies each tenant gets, how many superblocks and how much of the buffer, or why the tenants
// do not fit. Nothing here changes the drive.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// A commons that is to hold no more than this needs no flash, so tenants may own every die.
constexpr std::uint32_t kPagesKeptInBuffer = 8;

struct Shares {
  Share of[kMaxTenants];
};

// Up to the last that exists.
std::uint32_t count_tenants(const Partition& partition);
bool has_channel_tenant(const Partition& partition);

// Whether a set that lies across the channels would have dies of another tenant's channel.
inline bool needs_sets_along(const Geometry& geometry, const Partition& partition) {
  return has_channel_tenant(partition) && geometry.channels != 1 && geometry.depth != 1;
}

inline bool commons_is_buffered(const Partition& partition) {
  return count_tenants(partition) != 1 && partition.terms[0].pages <= kPagesKeptInBuffer;
}

// A bank is the fewest sets that fill whole channels, when sets follow the channels.
std::uint32_t sets_in_bank(const Geometry& geometry);
// The bank that has this set.
Sets bank_of(const Geometry& geometry, std::uint32_t set);
// Zero if no tenant owns it.
std::uint32_t owner_of_set(const Partition& partition, std::uint32_t set);
// Where a tenant's superblocks belong.
Sets home_of(const Partition& partition, std::uint32_t tenant);

// Gives sets that no tenant owns to each that is to own some and has none.
Refusal assign_sets(const Config& config, const Geometry& geometry, Sets sound,
                    Partition& partition);
Refusal share_out(const Config& config, const Geometry& geometry, const Partition& partition,
                  Shares& shares);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
