#include "sim/model/ageing/snapshot.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/stamps.hpp"
#include "sim/model/controller.hpp"

namespace omniflash::sim {
namespace {

using namespace ftl;

// The rest follows from these and the blocks' records.
template <typename Visit>
void each_saved_table(const Card& card, const Striping& striping, Visit visit) {
  const Tables tables = card.tables();
  visit(std::span(&tables.header->sequence, 1));
  visit(std::span(tables.map, std::size_t{striping.stripes} * striping.width));
  visit(std::span(tables.slots, card.config().buffer_pages));
}

void place_stripe(Card& card, const Tables& tables, const Ftl& ftl, StripeId stripe,
                  bool with_contents) {
  const StripePlace place = ftl.striping.place(stripe);
  for (std::uint32_t position = 0; position < ftl.striping.width; ++position) {
    const MemberId member = ftl.striping.member(stripe, position);
    const PhysicalPage page = tables.look_up(member);
    if (page == kUnmapped) continue;
    const PlaneId plane = ftl.striping.plane_of(place, position);
    tables.place(member, plane, page);
    tables.make_live(stripe);
    if (ftl.config.check_spares) tables.stamps[raw(member)] = stamp_of(kAgedSequence);
    if (with_contents) card.store().preload(tables.drive_page(plane, page), member);
  }
}

}  // namespace

void save_snapshot(Card& card, const Ftl& ftl,
                   const std::function<void(std::span<const std::byte>)>& write) {
  each_saved_table(card, ftl.striping, [&](auto table) { write(std::as_bytes(table)); });
  for (std::uint32_t block = 0; block < block_count(ftl.config); ++block) {
    write(std::as_bytes(std::span(&ftl.blocks[block], 1)));
  }
}

void load_snapshot(Card& card, Ftl& ftl, bool with_contents,
                   const std::function<void(std::span<std::byte>)>& read) {
  card.expect_dense_tables();
  const Tables tables = card.tables();
  each_saved_table(card, ftl.striping, [&](auto table) { read(std::as_writable_bytes(table)); });
  read(std::as_writable_bytes(std::span(tables.blocks, block_count(ftl.config))));
  for (std::uint32_t stripe = 0; stripe < ftl.striping.stripes; ++stripe) {
    place_stripe(card, tables, ftl, StripeId{stripe}, with_contents);
  }
  for (std::uint32_t slot = 0; slot < ftl.config.buffer_pages; ++slot) {
    BufferSlot& record = tables.slots[slot];
    if (record.trimmed != 0) record = {};
    if (record.sequence == 0 || !with_contents) continue;
    std::byte* data = &card.memory()[slot_page(ftl, slot)];
    fill_pattern(data, raw(record.page), 0);
    record.crc = crc32c_of(data, kPageBytes);
  }
  resume_from_tables(card, ftl);
}

}  // namespace omniflash::sim
