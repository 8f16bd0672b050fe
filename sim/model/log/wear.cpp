#include <algorithm>

#include "sim/model/log/inspection.hpp"
#include "sim/model/log/tables.hpp"

namespace omniflash::sim {

using ftl::log::SuperblockRecord;

void mark_factory_bad_members(Card& card) {
  const LogTables tables(card);
  for (std::uint32_t block = 0; block < ftl::block_count(card.config()); ++block) {
    if (!card.store().media().left_factory_bad(block)) continue;
    const std::uint32_t number = tables.superblock_with(block);
    SuperblockRecord& record = tables.superblocks[number];
    record.bad = record.factory_bad |= ftl::bit(tables.member_with(block));
    card.wrote(card.layout().ftl.blocks + number * sizeof record, sizeof record);
  }
}

// Spare blocks are shared by the whole drive.
void read_log_wear(const Card& card, Health& health) {
  const ftl::Config& config = card.config();
  const LogTables tables(card);
  const ftl::log::Geometry& geometry = tables.geometry;
  std::vector<ftl::Members> dead(geometry.sets);
  for (std::uint32_t die = 0; die < geometry.dies; ++die) {
    if (card.tables().header->dead_planes[die] == 0) continue;
    health.dead_planes.push_back(die);
    dead[geometry.seat_of(die).quotient] |= ftl::bit(geometry.seat_of(die).remainder);
  }
  std::int64_t pages = 0;
  std::uint64_t erases = 0;
  for (std::uint32_t number = 0; number < geometry.superblocks; ++number) {
    const SuperblockRecord record = as_grouped(tables.superblocks[number], geometry.along);
    const bool is_worn_out = health.rated_erases != 0 && record.erases >= health.rated_erases;
    const ftl::Members good = is_worn_out ? 0 : ftl::first_members(geometry.width) & ~record.bad;
    health.bad_blocks += geometry.width - ftl::count_of(good);
    health.factory_bad_blocks += ftl::count_of(record.factory_bad);
    pages += geometry.data_units(good & ~dead[number % geometry.sets]) * geometry.rows;
    if (good == 0) continue;
    erases += std::uint64_t{record.erases} * ftl::count_of(good);
    health.least_erases = std::min(health.least_erases, record.erases);
    health.most_erases = std::max(health.most_erases, record.erases);
  }
  pages -= config.capacity_pages +
           std::int64_t{config.force_below_blocks + geometry.sets} * geometry.superblock_data;
  health.spare_blocks = std::max<std::int64_t>(pages / config.pages_per_block, 0);
  health.least_erases = std::min(health.least_erases, health.most_erases);
  health.mean_erases =
      static_cast<double>(erases) / std::max(ftl::block_count(config) - health.bad_blocks, 1U);
}

bool is_possible_superblock(const Card& card, std::uint32_t number) {
  const SuperblockRecord& record =
      reinterpret_cast<const SuperblockRecord*>(card.tables().blocks)[number];
  const ftl::Config& config = card.config();
  const std::uint32_t rows = card.profile().pages_per_block / card.profile().pages_per_program;
  return ((record.members | record.bad) & ~ftl::first_members(config.stripe_width)) == 0 &&
         ftl::count_of(record.members) != 1 && record.claimed <= (record.members != 0 ? rows : 0) &&
         record.group < ftl::log::kMaxGroups && record.tenant < kMaxTenants && record.along <= 1;
}

bool is_possible_tenancy(const Card& card) {
  const ftl::log::DurableTenancy& kept = *LogTables(card).tenancy;
  const auto are_tenants = [](const auto& owners) {
    return std::ranges::max(owners) < kMaxTenants;
  };
  return kept.copy <= 1 && kept.along <= 1 &&
         std::ranges::all_of(kept.copies, [&](const auto& copy) {
           return are_tenants(copy.tenancy.owners) && are_tenants(copy.set_owners);
         });
}

}  // namespace omniflash::sim
