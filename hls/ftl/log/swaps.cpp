#include "hls/ftl/log/swaps.hpp"

#include "hls/ftl/log/handover.hpp"
#include "hls/ftl/log/shares.hpp"
#include "hls/ftl/log/tenancy.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

struct Wear {
  // Of the drive's erases since its last swap, its share is the greater.
  bool is_faster_than(const Wear& other, std::uint32_t times = 1) const {
    return since * other.lasted > times * other.since * lasted;
  }

  std::uint32_t set = kNone;
  std::uint64_t erases = 0;
  std::uint64_t since = 0;
  std::uint64_t lasted = 1;
};

Wear wear_of(const Log& ftl, std::uint32_t number) {
  const DieSet& set = ftl.sets[number];
  return {number, set.erases, erases_since_swap(set),
          std::uint64_t{low_word(ftl.erases) - set.mark.drive_erases} + 1};
}

// Whole channels move if either side has a tenant that owns channels.
std::uint32_t sets_that_move(const Log& ftl, std::uint32_t one, std::uint32_t other) {
  const Partition& partition = ftl.partition;
  const std::uint32_t bank = sets_in_bank(ftl.geometry);
  const Sets banks = bank_of(ftl.geometry, one) | bank_of(ftl.geometry, other);
  const std::uint32_t on_channels = tenants_that(ftl, [&](const Tenant& tenant) {
    return partition.terms[tenant.number].isolation == Isolation::kChannel &&
           (tenant.sets & banks) != 0;
  });
  return on_channels != 0 ? bank : 1;
}

// The most worn of those that are due.
Wear choose_worn(const Log& ftl, Sets among) {
  Wear worn;
  for (const auto set : upto<kMaxSets>(ftl.geometry.sets)) {
    const Wear wear = wear_of(ftl, set);
    if (has_set(among, set) && is_due_to_swap(ftl.config, ftl.sets[set]) &&
        wear.erases > worn.erases)
      worn = wear;
  }
  return worn;
}

// Only a set with less than the mean wear is a partner, or two could pass a writer back and forth.
Wear choose_partner(const Log& ftl, Sets among) {
  Wear slowest;
  for (const auto set : upto<kMaxSets>(ftl.geometry.sets)) {
    const Wear wear = wear_of(ftl, set);
    if (!has_set(among, set) || wear.erases * ftl.geometry.sets >= ftl.erases) continue;
    const bool ties = !wear.is_faster_than(slowest) && wear.erases < slowest.erases;
    if (slowest.set == kNone || slowest.is_faster_than(wear) || ties) slowest = wear;
  }
  return slowest;
}

// A tenant's data might not fit where a die has gone.
Sets whole_sets(const Log& ftl) {
  const bool by_bank = has_channel_tenant(ftl.partition);
  Sets whole = first_sets(ftl.geometry.sets);
  for (const auto set : upto<kMaxSets>(ftl.geometry.sets)) {
    if (ftl.sets[set].dead != 0) whole &= ~(by_bank ? bank_of(ftl.geometry, set) : set_bit(set));
  }
  return whole;
}

// Moving the data erases each superblock about once, which says nothing of the set's new tenant.
void mark_swapped(Log& ftl, std::uint32_t number) {
  DieSet& set = ftl.sets.edit(number);
  set.mark = {set.erases + ftl.config.blocks_per_plane, low_word(ftl.erases)};
  ftl.memory.write(mark_address(ftl.at, number),
                   Words<2>{{set.mark.set_erases, set.mark.drive_erases}});
}

void exchange(Log& ftl, std::uint32_t one, std::uint32_t other) {
  Partition& partition = ftl.partition;
  const std::uint32_t first = owner_of_set(partition, one);
  const std::uint32_t second = owner_of_set(partition, other);
  partition.sets[first] ^= set_bit(one) | set_bit(other);
  partition.sets[second] ^= set_bit(one) | set_bit(other);
  mark_swapped(ftl, one);
  mark_swapped(ftl, other);
}

// Within two banks, the two sets that were chosen change places, and the others follow in turn.
void swap_sets(Log& ftl, std::uint32_t one, std::uint32_t other) {
  const Divisor by_count(sets_that_move(ftl, one, other));
  const std::uint32_t one_first = one - by_count.split(one).remainder;
  const std::uint32_t other_first = other - by_count.split(other).remainder;
  for (const auto turn : upto<kMaxSets>(sets_that_move(ftl, one, other))) {
    exchange(ftl, one_first + by_count.split(one + turn).remainder,
             other_first + by_count.split(other + turn).remainder);
  }
  ftl.memory.write_line(copy_address(ftl.at, ftl.tenancy_copy) + sizeof(Tenancy),
                        set_owners_line(ftl.partition));
  ftl.memory.write_word(ftl.at.checkpoints + offsetof(DurableTenancy, swaps), ++ftl.swaps);
  for (const auto number : each(all_tenants(ftl))) {
    Tenant& tenant = ftl.tenants[number];
    tenant.sets = home_of(ftl.partition, number);
    count_strays(ftl, tenant);
  }
}

}  // namespace

// Tenants that wear their sets alike gain nothing by a swap, until their wear has drifted apart.
void swap_if_due(Log& ftl) {
  const Sets whole = whole_sets(ftl);
  const Wear worn = choose_worn(ftl, whole);
  ftl.swap_may_be_due = false;
  if (worn.set == kNone) return;
  const Wear partner =
      choose_partner(ftl, whole & ~ftl.partition.sets[owner_of_set(ftl.partition, worn.set)]);
  if (partner.set == kNone || worn.erases <= partner.erases) return;
  const bool has_drifted = worn.erases - partner.erases >= erases_between_swaps(ftl.config);
  if (!worn.is_faster_than(partner, has_drifted ? 1 : 2)) return;
  swap_sets(ftl, worn.set, partner.set);
  ftl.swap_may_be_due = true;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
