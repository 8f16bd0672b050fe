#include "sim/model/health.hpp"

#include <algorithm>
#include <ranges>
#include <span>

#include "hls/ftl/log/durable.hpp"
#include "sim/model/lap_record.hpp"
#include "sim/model/log/inspection.hpp"

namespace omniflash::sim {

Health read_health(const Card& card) {
  const ftl::Config& config = card.config();
  const Tables tables = card.tables();
  Health health{.read_only = tables.header->read_only,
                .least_erases = ftl::kNone,
                .rated_erases = card.profile().rated_erases,
                .lifetime = tables.header->lifetime};
  if (health.read_only == ftl::ReadOnly::kProtected) health.read_only = ftl::ReadOnly::kNo;
  if (card.profile().is_log()) {
    read_log_wear(card, health);
    return health;
  }
  std::int64_t most_bad = 0;
  std::uint64_t erases = 0;
  for (std::uint32_t plane = 0; plane < ftl::Striping(config).planes; ++plane) {
    if (tables.header->dead_planes[plane] != 0) health.dead_planes.push_back(plane);
    std::int64_t bad = 0;
    for (const ftl::Block& block :
         std::span(tables.blocks + plane * config.blocks_per_plane, config.blocks_per_plane)) {
      if (block.state == ftl::BlockState::kFactoryBad) ++health.factory_bad_blocks;
      if (block.state != ftl::BlockState::kGood) {
        ++bad;
        continue;
      }
      erases += block.erase_count;
      health.least_erases = std::min(health.least_erases, block.erase_count);
      health.most_erases = std::max(health.most_erases, block.erase_count);
    }
    health.bad_blocks += bad;
    most_bad = std::max(most_bad, bad);
  }
  const std::int64_t spare = (ftl::spare_pages_per_plane(config) - 1) / config.pages_per_block;
  health.spare_blocks = std::max<std::int64_t>(spare - most_bad, 0);
  health.least_erases = std::min(health.least_erases, health.most_erases);
  health.mean_erases =
      static_cast<double>(erases) / std::max(ftl::block_count(config) - health.bad_blocks, 1U);
  return health;
}

std::string find_ram_damage(const Card& card) {
  const ftl::Layout& at = card.layout().ftl;
  return find_ram_damage(card, at.header, at.buffer - at.header);
}

std::string find_ram_damage(const Card& card, CardAddress address, std::uint64_t bytes) {
  const ftl::Config& config = card.config();
  const ftl::Layout& at = card.layout().ftl;
  const auto in_range = [&](CardAddress table, std::uint64_t size, std::uint64_t count) {
    const auto within = [&](CardAddress edge) {
      return std::clamp(edge, table, table + size * count) - table;
    };
    return std::views::iota(within(address) / size, (within(address + bytes) + size - 1) / size);
  };
  const Tables tables = card.tables();
  const ftl::DurableHeader& header = *tables.header;
  if (!in_range(at.header, sizeof header, 1).empty() &&
      (header.stamping.stripe_plus_one > ftl::Striping(config).stripes ||
       header.read_only > ftl::ReadOnly::kProtected || header.sequence >> 62U != 0)) {
    return "the controller's header";
  }
  if (!in_range(at.header + ftl::kLapRecordAt, sizeof(ftl::LapRecord), 1).empty()) {
    const ftl::Striping striping(config);
    const ftl::LapRecord& laps = lap_record(card);
    if (laps.lap >= striping.planes || laps.moved >= striping.stripes) return "the record of laps";
  }
  const bool is_log = card.profile().is_log();
  const std::uint32_t superblocks = is_log ? ftl::block_count(config) / config.stripe_width : 0;
  for (const auto number : in_range(at.blocks, sizeof(ftl::log::SuperblockRecord), superblocks)) {
    if (!is_possible_superblock(card, number)) {
      return "the record of superblock " + std::to_string(number);
    }
  }
  if (is_log && !in_range(at.checkpoints, sizeof(ftl::log::DurableTenancy), 1).empty() &&
      !is_possible_tenancy(card)) {
    return "the record of its tenants";
  }
  const std::uint32_t blocks = is_log ? 0 : ftl::block_count(config);
  for (const auto number : in_range(at.blocks, sizeof(ftl::Block), blocks)) {
    const ftl::Block& block = tables.blocks[number];
    const bool in_use = block.opened != 0;
    if (block.written > block.claimed || block.claimed > (in_use ? config.pages_per_block : 0) ||
        block.state > ftl::BlockState::kFactoryBad) {
      return "the record of block " + std::to_string(number);
    }
  }
  for (const auto number : in_range(at.slots, sizeof(ftl::BufferSlot), config.buffer_pages)) {
    const ftl::BufferSlot& slot = tables.slots[number];
    if (slot.sequence != 0 && (slot.check != ftl::check_of(slot, slot.sequence) ||
                               raw(slot.page) >= config.capacity_pages)) {
      return "the record of buffer slot " + std::to_string(number);
    }
  }
  return "";
}

}  // namespace omniflash::sim
