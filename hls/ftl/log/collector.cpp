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
void earn(Log& ftl, Tenant& tenant, std::uint32_t pages, std::uint32_t valid) {
  const std::uint32_t earned = (pages - valid) * (kCreditPerPage - 1);
  tenant.reclaimed += pages;
  tenant.collector.credit = fewer(tenant.collector.credit + (earned > pages ? earned : pages),
                                  ftl.geometry.stripe_data * kCreditPerPage);
}

void read_valid_units(Log& ftl, Tenant& tenant, Unit first, Place place, std::uint32_t valid) {
  const Collector& collector = tenant.collector;
  ftl.superblocks.edit(place.superblock).readers += count_of(valid);
  for (const auto offset : each(valid)) {
    const Unit unit = Unit(raw(first) + offset);
    BufferedPage page{LogicalPage(collector.owners.word[raw(unit) % kLineWords] - 1), 0, unit};
    page.group = static_cast<std::uint8_t>(collector.group);
    place.in_page = offset;
    read_to_move(ftl, tenant, page, place);
  }
}

void advance(Log& ftl, Tenant& tenant, std::uint32_t units) {
  tenant.collector.cursor += units;
  if (tenant.collector.cursor == ftl.geometry.superblock_units) finish_victim(ftl, tenant);
}

}  // namespace

std::uint32_t read_to_move(Log& ftl, Tenant& tenant, BufferedPage page, const Place& place) {
  page.tenant = static_cast<std::uint8_t>(tenant.number);
  page.from_gc = true;
  const std::uint32_t slot = take_slot(ftl, page);
  const std::uint32_t id = ftl.free_gc_reads.take(ftl.read_links);
  ++ftl.gc_reads;
  ++tenant.collector.reads;
  UnitRead& read = ftl.unit_reads.replace(id);
  read = {slot_page(ftl, slot),
          page.source,
          place.page,
          page.page,
          slot,
          place.superblock,
          static_cast<std::uint8_t>(place.in_page),
          static_cast<std::uint8_t>(place.die),
          Reader::kGc};
  read_directly(ftl, id, read);
  return slot;
}

bool skip_page(Log& ftl, Tenant& tenant, const Place& place) {
  const Collector& collector = tenant.collector;
  const Geometry& geometry = ftl.geometry;
  if ((collector.members & bit(place.member)) == 0 ||
      place.member == geometry.parity_member(collector.victim, place.row, collector.members)) {
    advance(ftl, tenant, geometry.columns);
    return true;
  }
  if (collector.cursor != place.row * geometry.stripe_units ||
      ftl.superblocks[collector.victim].valid != 0) {
    return false;
  }
  earn(ftl, tenant, geometry.data_units(collector.members), 0);
  advance(ftl, tenant, geometry.stripe_units);
  return true;
}

void pass_page(Log& ftl, Tenant& tenant, std::uint32_t valid) {
  earn(ftl, tenant, ftl.geometry.sense_units, valid);
  advance(ftl, tenant, ftl.geometry.sense_units);
}

// The line of owners may be out of date by now. That costs a read, and the map then refuses the
// copy.
void continue_collecting(Log& ftl, Tenant& tenant) {
  Collector& collector = tenant.collector;
  const Unit first = next_unit(ftl, collector);
  const Place place = ftl.geometry.locate(first);
  if (skip_page(ftl, tenant, place)) return;
  if (ftl.superblocks[collector.victim].valid == 0) return pass_page(ftl, tenant, 0);
  if (collector.owners_line != raw(first) / kLineWords) {
    collector.owners_line = raw(first) / kLineWords;
    collector.awaits_owners = true;
    return ask(ftl, owner_address(ftl.at, first), MemoryFor::kOwners, tenant.number);
  }
  const std::uint32_t valid = nonzero_words(collector.owners) >> raw(first) % kLineWords &
                              first_members(ftl.geometry.sense_units);
  if (valid != 0) read_valid_units(ftl, tenant, first, place, valid);
  pass_page(ftl, tenant, count_of(valid));
}

void take_victim_owners(Collector& collector, const MemoryResponse& response) {
  collector.owners = response.data;
  collector.awaits_owners = false;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
