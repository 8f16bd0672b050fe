#include "hls/ftl/log/shares.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t at_least(std::uint32_t least, std::uint64_t value) {
  return value < least ? least : low_word(value);
}

bool owns_sets(const TenantTerms& terms) {
  return terms.pages != 0 && terms.isolation >= Isolation::kDie;
}

// GC's thresholds shrink with the tenant.
Share share_for(const Config& config, std::uint32_t pages, std::uint32_t sets) {
  const std::uint32_t force =
      at_least(kReserveSuperblocks + 1,
               divide(std::uint64_t{config.force_below_blocks} * pages, config.capacity_pages));
  const std::uint32_t start = at_least(
      force + 1, divide(std::uint64_t{config.gc_below_blocks} * pages, config.capacity_pages));
  return {pages, sets * config.blocks_per_plane, 1, sets, 0, start, force};
}

// No set is filled further than the undivided drive's are.
bool is_within_capacity(const Config& config, const Geometry& geometry, std::uint64_t pages,
                        std::uint32_t sets) {
  return pages * geometry.sets <= std::uint64_t{config.capacity_pages} * sets;
}

bool fits_in_sets(const Config& config, const Geometry& geometry, std::uint32_t pages,
                  std::uint32_t sets) {
  const Share share = share_for(config, pages, sets);
  return is_within_capacity(config, geometry, pages, sets) &&
         superblocks_needed(share, geometry, kFewestGroups) <= share.superblocks;
}

// Channels are taken from the first up and dies from the last down, so that banks stay whole.
Sets take_sets(const Config& config, const Geometry& geometry, const TenantTerms& terms,
               Sets free) {
  const bool by_bank = terms.isolation == Isolation::kChannel;
  Sets taken = 0;
  for (const auto turn : upto<kMaxSets>(geometry.sets)) {
    const Sets more = by_bank ? bank_of(geometry, turn) : set_bit(geometry.sets - 1 - turn);
    if ((more & ~free) != 0) continue;
    taken |= more;
    if (fits_in_sets(config, geometry, terms.pages, count_sets(taken))) return taken;
  }
  return 0;
}

// Hands out all of an amount, in proportion to weights.
struct Dealer {
  std::uint32_t next(std::uint64_t weight) {
    const std::uint64_t dealt = divide(amount * weight, weights);
    amount -= dealt;
    weights -= weight;
    return low_word(dealt);
  }

  std::uint64_t amount;
  std::uint64_t weights;
};

// Each gets what it needs, and of the rest in proportion to its size.
Refusal share_superblocks(const Config& config, const Geometry& geometry, std::uint32_t sets,
                          std::uint32_t sharing, Shares& shares) {
  std::uint64_t pages = 0;
  std::uint32_t needed = 0;
  for (const auto number : each(sharing)) {
    Share& share = shares.of[number];
    share.superblocks = superblocks_needed(share, geometry, kFewestGroups);
    pages += share.pages;
    needed += share.superblocks;
  }
  if (!is_within_capacity(config, geometry, pages, sets) || needed > sets * config.blocks_per_plane)
    return Refusal::kRoom;
  Dealer rest{sets * config.blocks_per_plane - needed, pages};
  for (const auto number : each(sharing))
    shares.of[number].superblocks += rest.next(shares.of[number].pages);
  return Refusal::kNone;
}

// And here in proportion to its flash.
Refusal share_slots(const Geometry& geometry, std::uint32_t slots, std::uint32_t writing,
                    Shares& shares) {
  const std::uint32_t least = slots_needed(geometry, kFewestGroups);
  if (count_of(writing) * least > slots) return Refusal::kBuffer;
  Dealer rest{slots - count_of(writing) * least, 0};
  for (const auto number : each(writing)) rest.weights += shares.of[number].superblocks;
  for (const auto number : each(writing))
    shares.of[number].slots = least + rest.next(shares.of[number].superblocks);
  return Refusal::kNone;
}

template <typename Test>
std::uint32_t terms_that(const Partition& partition, Test test) {
  std::uint32_t found = 0;
  for (unsigned number = 0; number < kMaxTenants; ++number) {
#pragma HLS UNROLL
    found |= partition.terms[number].pages != 0 && test(partition.terms[number].isolation)
                 ? bit(number)
                 : 0;
  }
  return found;
}

std::uint32_t tenants_with(const Partition& partition, Isolation wanted) {
  return terms_that(partition, [&](Isolation isolation) { return isolation == wanted; });
}

std::uint32_t existing(const Partition& partition) {
  return terms_that(partition, [](Isolation /*isolation*/) { return true; });
}

}  // namespace

std::uint32_t count_tenants(const Partition& partition) {
  return 32 - static_cast<std::uint32_t>(__builtin_clz(existing(partition) | 1U));
}

bool has_channel_tenant(const Partition& partition) {
  return tenants_with(partition, Isolation::kChannel) != 0;
}

std::uint32_t sets_in_bank(const Geometry& geometry) {
  for (const auto turn : upto<kMaxSets>(geometry.sets)) {
    if (geometry.by_depth.split((turn + 1) * geometry.width).remainder == 0) return turn + 1;
  }
  return geometry.sets;
}

Sets bank_of(const Geometry& geometry, std::uint32_t set) {
  const std::uint32_t sets = sets_in_bank(geometry);
  return first_sets(sets) << (set - remainder_of(set, sets));
}

std::uint32_t owner_of_set(const Partition& partition, std::uint32_t set) {
  std::uint32_t owner = 0;
  for (unsigned number = 0; number < kMaxTenants; ++number) {
#pragma HLS UNROLL
    if (has_set(partition.sets[number], set)) owner = number;
  }
  return owner;
}

// A commons that needs no flash still keeps the sets that nobody uses.
Sets home_of(const Partition& partition, std::uint32_t tenant) {
  const TenantTerms& terms = partition.terms[tenant];
  if (tenant != 0) return terms.pages == 0 ? 0 : partition.sets[owns_sets(terms) ? tenant : 0];
  const bool others_share = tenants_with(partition, Isolation::kShared) != 0;
  return commons_is_buffered(partition) && others_share ? 0 : partition.sets[0];
}

Refusal assign_sets(const Config& config, const Geometry& geometry, Sets sound,
                    Partition& partition) {
  for (const auto turn : upto<2>()) {
    const Isolation isolation = turn == 0 ? Isolation::kChannel : Isolation::kDie;
    for (const auto number : each(tenants_with(partition, isolation))) {
      if (partition.sets[number] != 0) continue;
      const Sets taken =
          take_sets(config, geometry, partition.terms[number], partition.sets[0] & sound);
      if (taken == 0) return turn == 0 ? Refusal::kChannels : Refusal::kDies;
      partition.sets[number] = taken;
      partition.sets[0] &= ~taken;
    }
  }
  return Refusal::kNone;
}

Refusal share_out(const Config& config, const Geometry& geometry, const Partition& partition,
                  Shares& shares) {
  shares = {};
  if (count_tenants(partition) == 1) {
    shares.of[0] = whole_drive(config, geometry);
    return Refusal::kNone;
  }
  const bool is_buffered = commons_is_buffered(partition);
  const std::uint32_t writing = existing(partition) & ~(is_buffered ? 1U : 0U);
  std::uint32_t sharing = 0;
  for (const auto number : each(writing)) {
    const TenantTerms& terms = partition.terms[number];
    const std::uint32_t sets = count_sets(home_of(partition, number));
    shares.of[number] = share_for(config, terms.pages, sets);
    if (!owns_sets(terms)) sharing |= bit(number);
    if (owns_sets(terms) && !fits_in_sets(config, geometry, terms.pages, sets))
      return Refusal::kDies;
  }
  std::uint32_t slots = config.buffer_pages;
  if (is_buffered) {
    // Beside its pages, there must be room for GC to read a NAND page, and for an overwrite.
    const std::uint32_t pages = partition.terms[0].pages;
    const std::uint32_t sets = count_sets(home_of(partition, 0));
    shares.of[0] = {pages, sets * config.blocks_per_plane, 0, sets, pages + geometry.sense_units};
    slots -= fewer(slots, shares.of[0].slots);
  }
  const Refusal refusal =
      share_superblocks(config, geometry, count_sets(partition.sets[0]), sharing, shares);
  return refusal != Refusal::kNone ? refusal : share_slots(geometry, slots, writing, shares);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
