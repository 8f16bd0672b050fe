#include "sim/model/log/untimed_log.hpp"

#include "driver/base/assert.hpp"
#include "hls/ftl/log/choice.hpp"
#include "hls/ftl/log/handles.hpp"
#include "hls/ftl/log/midas.hpp"
#include "hls/ftl/log/sizing.hpp"
#include "sim/model/memory_port.hpp"

namespace omniflash::sim {

using namespace ftl::log;
using ftl::raw;

// The only confirmations are those before an erase.
void UntimedLog::land_records() {
  serve_at_once(card_, ftl_.memory);
  while (!ftl_.memory.responses.empty()) {
    ++ftl_.confirmations_heard;
    finish_erase(ftl_, MemoryTag<ftl::MemoryFor>::unpack(ftl_.memory.take_response().tag).number);
  }
}

bool UntimedLog::is_filling(Location where) const {
  if (!is_on_flash(where)) return false;
  for (const std::uint32_t group :
       each(ftl::bit(kHotGroup) | ftl::bit(kFirstGroup) | ftl_.handle_groups)) {
    const Filling& filling = filling_[group];
    if (filling.stripe.members != 0 && raw(unit_of(where)) - filling.first < filling.next) {
      return true;
    }
  }
  return false;
}

void UntimedLog::drop(Location where) {
  if (!is_on_flash(where)) return;
  const std::uint32_t number = tables_.geometry.superblock_of(unit_of(where));
  tables_.owners[raw(unit_of(where))] = 0;
  invalidate(ftl_, number, ftl_.superblocks.edit(number));
}

void UntimedLog::append(std::uint32_t group, std::uint32_t page, std::uint32_t heat) {
  const Geometry& geometry = tables_.geometry;
  Filling& filling = filling_[group];
  const Stripe& stripe = filling.stripe;
  if (stripe.members == 0) {
    filling.stripe = claim_row(ftl_, group);
    OMNIFLASH_ASSERT(stripe.members == ftl::first_members(geometry.width));
    filling.first = raw(geometry.first_unit(stripe.superblock, stripe.row));
    filling.next = stripe.parity == 0 ? geometry.columns : 0;
    ftl_.unplaced -= geometry.stripe_data;
    land_records();
  }
  const std::uint32_t unit = filling.first + filling.next++;
  tables_.map[page] = entry_for(on_flash(Unit(unit)), heat);
  tables_.owners[unit] = page + 1;
  ++ftl_.superblocks.edit(stripe.superblock).valid;
  ++ftl_.valid_pages;
  ++ftl_.unplaced;
  ++programs_;
  if (filling.next == stripe.parity * geometry.columns) filling.next += geometry.columns;
  if (filling.next != geometry.stripe_units) return;
  end_stripe(ftl_, stripe);
  filling = {};
}

void UntimedLog::collect_row() {
  const Geometry& geometry = tables_.geometry;
  Collector& collector = ftl_.collector;
  const std::span row = tables_.owners.subspan(
      raw(geometry.first_unit(collector.victim, 0)) + collector.cursor, geometry.stripe_units);
  for (const std::uint32_t owner : row) __builtin_prefetch(&tables_.map[owner - (owner != 0)]);
  Superblock& victim = ftl_.superblocks.edit(collector.victim);
  for (std::uint32_t& owner : row) {
    if (owner == 0) continue;
    append(collector.group, owner - 1, heat_in(tables_.map[owner - 1]));
    invalidate(ftl_, collector.victim, victim);
    owner = 0;
  }
  ftl_.reclaimed += geometry.stripe_data;
  collector.cursor += geometry.stripe_units;
  if (collector.cursor != geometry.superblock_units) return;
  finish_victim(ftl_);
  land_records();
}

void UntimedLog::keep_up() {
  for (; ftl_.leaving_groups != 0; land_records())
    close_group(ftl_, ftl::lowest(ftl_.leaving_groups));
  for (; wants_sizing(ftl_); land_records()) continue_sizing(ftl_);
  while (is_behind(ftl_)) {
    while (wants_victim(ftl_)) continue_choice(ftl_);
    if (ftl_.collector.victim == ftl::kNone) return;
    collect_row();
  }
}

void UntimedLog::write(std::uint32_t page, PlacementHandle handle) {
  const std::uint32_t group = use_handle(ftl_, handle);
  const bool is_handled = is_handle_group(group);
  const std::uint32_t entry = tables_.map[page];
  const bool absorbed = is_filling(location_in(entry));
  const std::uint32_t heat = is_handled ? note_handled_write(ftl_, ftl::LogicalPage(page))
                                        : note_write(ftl_, ftl::LogicalPage(page), entry, absorbed);
  ++ftl_.lifetime.written_pages;
  if (absorbed) {
    tables_.map[page] = entry_for(location_in(entry), heat);
    return;
  }
  drop(location_in(entry));
  append(is_handled ? group : host_group(ftl_.config.policy, ftl_.chain, heat), page, heat);
  keep_up();
}

void UntimedLog::trim(std::uint32_t page) {
  if (tables_.map[page] == 0) return;
  note_trim(ftl_, ftl::LogicalPage(page));
  drop(tables_.look_up(page));
  tables_.map[page] = 0;
}

void UntimedLog::finish() {
  for (Filling& filling : filling_) {
    if (filling.stripe.members != 0) end_stripe(ftl_, filling.stripe);
    filling = {};
  }
  ftl_.unplaced = 0;
  ftl_.counters = {};
  land_records();
  serve_at_once(card_, ftl_.memory);
}

}  // namespace omniflash::sim
