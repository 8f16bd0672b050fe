#include "sim/model/log/contents.hpp"

#include <array>
#include <cstring>

#include "sim/model/log/tables.hpp"

namespace omniflash::sim {
namespace {

using namespace ftl::log;
using ftl::raw;

// With whole pages, a page's cell holds one of these, or its logical page plus kFirstPageCell.
constexpr StandIn kStaleCell = 1;
constexpr StandIn kParityCell = 2;
constexpr StandIn kFirstPageCell = 3;

using Page = std::array<std::uint64_t, kPageBytes / 8>;

std::uint32_t crc_of(const Page& page) {
  return crc32c_of(reinterpret_cast<const std::byte*>(page.data()), kPageBytes);
}

Page data_for(StandIn cell) {
  Page page{};
  if (cell != kStaleCell) {
    fill_pattern(reinterpret_cast<std::byte*>(page.data()), cell - kFirstPageCell, 0);
  }
  return page;
}

void compute(const LogTables& tables, PageStore& store, std::uint64_t number, std::byte* data,
             Spare& spare) {
  const Geometry& geometry = tables.geometry;
  const Unit unit = tables.unit_at(number);
  const Place place = geometry.locate(unit);
  const StandIn cell = store.stand_in(number);
  spare = {PageKind::kData, 0, stamp_for(unit, tables.superblocks[place.superblock].erases),
           cell >= kFirstPageCell ? cell - kFirstPageCell : ftl::kNone};
  Page page{};
  if (cell != kParityCell) {
    page = data_for(cell);
  } else {
    spare.kind = PageKind::kParity;
    for (const auto member : each(ftl::first_members(geometry.width) & ~ftl::bit(place.member))) {
      const Unit other = Unit(raw(unit) + (member - place.member) * geometry.columns);
      const Page part = data_for(store.stand_in(tables.store_page(other)));
      spare.members ^= crc_of(part);
      for (std::size_t i = 0; i < page.size(); ++i) page[i] ^= part[i];
    }
  }
  spare.crc = crc_of(page);
  if (data != nullptr) std::memcpy(data, page.data(), kPageBytes);
}

void preload_row(const LogTables& tables, PageStore& store, std::uint32_t superblock,
                 std::uint32_t row) {
  const Geometry& geometry = tables.geometry;
  const ftl::Members members = tables.superblocks[superblock].members;
  const std::uint32_t first = raw(geometry.first_unit(superblock, row));
  const auto cells_of = [&](std::uint32_t member) {
    return &store.stand_in(tables.store_page(Unit(first + member * geometry.columns)));
  };
  const std::uint32_t parity = geometry.parity_member(superblock, row, members);
  StandIn* folded = cells_of(parity);
  for (const auto member : each(members & ~ftl::bit(parity))) {
    StandIn* cells = cells_of(member);
    for (std::uint32_t column = 0; column < geometry.columns; ++column) {
      const std::uint32_t owner = tables.owners[first + member * geometry.columns + column];
      if (store.holds_whole_pages()) {
        cells[column] = owner == 0 ? kStaleCell : owner - 1 + kFirstPageCell;
        folded[column] = kParityCell;
      } else if (owner != 0) {
        folded[column] ^= cells[column] = pattern_stand_in(owner - 1, 0);
      }
    }
  }
}

}  // namespace

void preload_log_contents(Card& card) {
  const LogTables tables(card);
  PageStore& store = card.store();
  for (std::uint32_t superblock = 0; superblock < tables.superblocks.size(); ++superblock) {
    for (std::uint32_t row = 0; row < tables.superblocks[superblock].claimed; ++row) {
      preload_row(tables, store, superblock, row);
    }
  }
  if (!store.holds_whole_pages()) return;
  store.preload_with([tables, &store](std::uint64_t page, std::byte* data, Spare& spare) {
    compute(tables, store, page, data, spare);
  });
}

}  // namespace omniflash::sim
