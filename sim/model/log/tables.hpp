// The log layout's tables as they lie in a simulated card's memory, for whoever builds, checks or
// damages them from outside.
#pragma once

#include <span>

#include "hls/ftl/log/durable.hpp"
#include "sim/model/card.hpp"
#include "sim/profile/log_config.hpp"

namespace omniflash::sim {

struct LogTables {
  explicit LogTables(const Card& card)
      : tenancy(reinterpret_cast<ftl::log::DurableTenancy*>(card.tables().checkpoints)),
        geometry(card.config(), log_settings(card.profile()).shape, tenancy->along != 0),
        blocks_per_die(card.config().blocks_per_plane),
        map(card.tables().stamps, card.config().capacity_pages),
        owners(card.tables().owners, card.profile().raw_pages()),
        superblocks(reinterpret_cast<ftl::log::SuperblockRecord*>(card.tables().blocks),
                    geometry.superblocks) {}

  ftl::log::Location look_up(std::uint32_t page) const { return ftl::log::location_in(map[page]); }

  // The PageStore numbers its pages and its blocks die by die.
  std::uint64_t store_page(ftl::log::Unit unit) const {
    const ftl::log::Place place = geometry.locate(unit);
    return std::uint64_t{place.die} * blocks_per_die * geometry.rows * geometry.columns +
           std::uint64_t{ftl::raw(place.page)} * geometry.sense_units + place.in_page;
  }
  ftl::log::Unit unit_at(std::uint64_t store_page) const {
    const std::uint64_t row = store_page / geometry.columns;
    const std::uint32_t block = row / geometry.rows;
    const ftl::log::Unit first = geometry.first_unit(superblock_with(block), row % geometry.rows);
    return ftl::log::Unit(ftl::raw(first) + member_with(block) * geometry.columns +
                          store_page % geometry.columns);
  }
  // The page at `offset` of a member's block.
  ftl::log::Unit unit_in(std::uint32_t superblock, std::uint32_t member,
                         std::uint32_t offset) const {
    return ftl::log::Unit(ftl::raw(geometry.first_unit(superblock, offset / geometry.columns)) +
                          member * geometry.columns + offset % geometry.columns);
  }
  std::uint32_t store_block(std::uint32_t superblock, std::uint32_t member) const {
    return store_page(unit_in(superblock, member, 0)) / geometry.rows / geometry.columns;
  }
  std::uint32_t superblock_with(std::uint32_t block) const {
    return block % blocks_per_die * geometry.sets +
           geometry.seat_of(block / blocks_per_die).quotient;
  }
  std::uint32_t member_with(std::uint32_t block) const {
    return geometry.seat_of(block / blocks_per_die).remainder;
  }

  ftl::log::DurableTenancy* tenancy;
  ftl::log::Geometry geometry;  // as the dies were grouped when this was made
  std::uint32_t blocks_per_die;
  std::span<std::uint32_t> map;
  std::span<std::uint32_t> owners;
  std::span<ftl::log::SuperblockRecord> superblocks;
};

}  // namespace omniflash::sim
