#include "hls/ftl/log/collector.hpp"

#include "hls/ftl/log/choice.hpp"
#include "hls/ftl/log/slots.hpp"
#include "hls/ftl/log/unit_reads.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

// GC keeps a sixteenth of what it frees, so that it catches up. Even a page with nothing stale
// earns that much, so that the host does not wait through a whole victim of cold data.
void pass_pages(Log& ftl, std::uint32_t pages, std::uint32_t valid) {
  const std::uint32_t earned = (pages - valid) * (kCreditPerPage - 1);
  ftl.reclaimed += pages;
  ftl.collector.credit = fewer(ftl.collector.credit + (earned > pages ? earned : pages),
                               ftl.geometry.stripe_data * kCreditPerPage);
}

void read_valid_units(Log& ftl, Unit first, const Place& place, std::uint32_t valid) {
  Collector& collector = ftl.collector;
  ftl.superblocks.edit(place.superblock).readers += count_of(valid);
  ftl.gc_reads += count_of(valid);
  for (const auto offset : each(valid)) {
    const Unit unit = Unit(raw(first) + offset);
    BufferedPage page{LogicalPage(collector.owners.word[raw(unit) % kLineWords] - 1), 0, unit};
    page.group = static_cast<std::uint8_t>(collector.group);
    page.from_gc = true;
    const std::uint32_t slot = take_slot(ftl, page);
    const std::uint32_t id = ftl.free_gc_reads.take(ftl.read_links);
    UnitRead& read = ftl.unit_reads.replace(id);
    read = {slot_page(ftl, slot),
            unit,
            place.page,
            page.page,
            slot,
            place.superblock,
            static_cast<std::uint8_t>(offset),
            static_cast<std::uint8_t>(place.die),
            Reader::kGc};
    read_directly(ftl, id, read);
  }
}

}  // namespace

// The line of owners may be out of date by now. That costs a read, and the map then refuses the
// copy.
void continue_collecting(Log& ftl) {
  Collector& collector = ftl.collector;
  const Geometry& geometry = ftl.geometry;
  const Unit first = Unit(raw(geometry.first_unit(collector.victim, 0)) + collector.cursor);
  const Place place = geometry.locate(first);
  const bool holds_data =
      (collector.members & bit(place.member)) != 0 &&
      place.member != geometry.parity_member(collector.victim, place.row, collector.members);
  if (!holds_data) {
    collector.cursor += geometry.columns;
  } else if (first == geometry.first_unit(collector.victim, place.row) &&
             ftl.superblocks[collector.victim].valid == 0) {
    pass_pages(ftl, geometry.data_units(collector.members), 0);
    collector.cursor += geometry.stripe_units;
  } else if (collector.owners_line != raw(first) / kLineWords) {
    collector.owners_line = raw(first) / kLineWords;
    collector.awaits_owners = true;
    return ask(ftl, owner_address(ftl.at, first), MemoryFor::kOwners);
  } else {
    const std::uint32_t valid = nonzero_words(collector.owners) >> raw(first) % kLineWords &
                                first_members(geometry.sense_units);
    if (valid != 0) read_valid_units(ftl, first, place, valid);
    pass_pages(ftl, geometry.sense_units, count_of(valid));
    collector.cursor += geometry.sense_units;
  }
  if (collector.cursor == geometry.superblock_units) finish_victim(ftl);
}

void take_victim_owners(Log& ftl, const MemoryResponse& response) {
  ftl.collector.owners = response.data;
  ftl.collector.awaits_owners = false;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
