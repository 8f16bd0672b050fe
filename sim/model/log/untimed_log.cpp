#include "sim/model/log/untimed_log.hpp"

#include "driver/base/assert.hpp"
#include "hls/ftl/log/choice.hpp"
#include "hls/ftl/log/collector.hpp"
#include "hls/ftl/log/handles.hpp"
#include "hls/ftl/log/midas.hpp"
#include "hls/ftl/log/sizing.hpp"
#include "hls/ftl/log/stripes.hpp"
#include "hls/ftl/log/swaps.hpp"
#include "sim/model/memory_port.hpp"

namespace omniflash::sim {

using namespace ftl::log;
using ftl::LogicalPage;
using ftl::raw;

// The only confirmations are those before an erase.
void UntimedLog::land_records() {
  serve_at_once(card_, ftl_.memory);
  while (!ftl_.memory.responses.empty()) {
    ++ftl_.confirmations_heard;
    finish_erase(ftl_, MemoryTag<ftl::MemoryFor>::unpack(ftl_.memory.take_response().tag).number);
    has_erased_ = true;
  }
}

bool UntimedLog::is_filling(const Tenant& tenant, Location where) const {
  if (!is_on_flash(where)) return false;
  for (const std::uint32_t group :
       each(ftl::bit(kHotGroup) | ftl::bit(kFirstGroup) | tenant.handle_groups)) {
    const Filling& filling = filling_[group_at(tenant, group)];
    if (filling.left != 0 &&
        raw(unit_of(where)) - raw(unit_in(ftl_, filling.stripe, 0)) < filling.next)
      return true;
  }
  return false;
}

void UntimedLog::drop(Location where) {
  if (!is_on_flash(where)) return;
  const std::uint32_t number = ftl_.geometry.superblock_of(unit_of(where));
  tables_.owners[raw(unit_of(where))] = 0;
  invalidate(ftl_, number, ftl_.superblocks.edit(number));
}

void UntimedLog::end_filling(Tenant& tenant, Filling& filling) {
  tenant.unplaced += filling.left;
  end_stripe(ftl_, filling.stripe);
  filling = {};
}

bool UntimedLog::end_fillings(Tenant& tenant) {
  bool had_any = false;
  for (Filling& filling : std::span(filling_).subspan(group_at(tenant, 0), kMaxGroups)) {
    if (filling.left == 0) continue;
    end_filling(tenant, filling);
    had_any = true;
  }
  return had_any;
}

// The row is claimed early, so what is still to fill of it counts as room.
void UntimedLog::append(Tenant& tenant, std::uint32_t group, std::uint32_t page,
                        std::uint32_t heat) {
  Filling& filling = filling_[group_at(tenant, group)];
  if (filling.left == 0) {
    filling.stripe = claim_row(ftl_, tenant, group);
    filling.left = ftl_.geometry.data_units(filling.stripe.members);
    OMNIFLASH_ASSERT(filling.left != 0);
    tenant.unplaced -= filling.left;
    land_records();
  }
  while (skip_member(ftl_.geometry, filling.stripe, filling.next)) continue;
  const Unit unit = unit_in(ftl_, filling.stripe, filling.next++);
  tables_.map[page] = entry_for(on_flash(unit), heat);
  tables_.owners[raw(unit)] = page + 1;
  add_valid(ftl_, ftl_.superblocks.edit(filling.stripe.superblock), 1);
  ++tenant.unplaced;
  ++programs_;
  if (--filling.left == 0) end_filling(tenant, filling);
}

// Takes the collector through a row, as one piece so that its entries can be fetched ahead.
void UntimedLog::collect_row(Tenant& tenant) {
  const Geometry& geometry = ftl_.geometry;
  const Collector& collector = tenant.collector;
  const std::uint32_t row_end = collector.cursor + geometry.stripe_units;
  for (const std::uint32_t owner :
       tables_.owners.subspan(raw(next_unit(ftl_, collector)), geometry.stripe_units)) {
    __builtin_prefetch(&tables_.map[owner - (owner != 0)]);
  }
  while (collector.cursor != row_end) {
    const Unit first = next_unit(ftl_, collector);
    if (skip_page(ftl_, tenant, geometry.locate(first))) continue;
    std::uint32_t valid = 0;
    for (std::uint32_t& owner : tables_.owners.subspan(raw(first), geometry.sense_units)) {
      if (owner == 0) continue;
      append(tenant, collector.group, owner - 1, heat_in(tables_.map[owner - 1]));
      invalidate(ftl_, collector.victim, ftl_.superblocks.edit(collector.victim));
      owner = 0;
      ++valid;
    }
    pass_page(ftl_, tenant, valid);
  }
  if (collector.victim == ftl::kNone) land_records();
}

bool UntimedLog::collect(Tenant& tenant) {
  while (wants_victim(ftl_, tenant)) {
    continue_choice(ftl_, tenant);
    if (!ftl_.memory.requests.empty()) land_records();
  }
  if (tenant.collector.victim == ftl::kNone || !is_pressing(ftl_, tenant)) return false;
  collect_row(tenant);
  return true;
}

// A stripe that is part filled would keep its superblock from being moved.
void UntimedLog::finish_moves() {
  for (bool is_busy = true; is_busy; land_records()) {
    is_busy = wants_swap(ftl_);
    if (is_busy) swap_if_due(ftl_);
    for (Tenant& tenant : std::span(ftl_.tenants, ftl_.tenant_count)) {
      if (can_hand_over(ftl_, tenant)) {
        hand_over(ftl_, tenant);
      } else if (!collect(tenant) && !(wants_to_move(tenant) && end_fillings(tenant))) {
        continue;
      }
      is_busy = true;
    }
  }
  has_erased_ = false;
}

void UntimedLog::keep_up(Tenant& tenant) {
  for (; tenant.leaving_groups != 0; land_records())
    close_group(ftl_, tenant, ftl::lowest(tenant.leaving_groups));
  for (; wants_sizing(ftl_, tenant); land_records()) continue_sizing(ftl_, tenant);
  while (is_behind(tenant) && collect(tenant)) continue;
  if (has_erased_ && is_divided(ftl_)) finish_moves();
}

void UntimedLog::write(std::uint32_t page, PlacementHandle handle) {
  Tenant& tenant = ftl_.tenants[owner_of(ftl_, LogicalPage(page))];
  const std::uint32_t entry = tables_.map[page];
  const std::uint32_t named = use_handle(ftl_, tenant, handle);
  const bool absorbed = is_filling(tenant, location_in(entry));
  const Placing placing = place_write(ftl_, tenant, LogicalPage(page), entry, named, absorbed);
  if (absorbed) {
    tables_.map[page] = entry_for(location_in(entry), placing.heat);
    return;
  }
  drop(location_in(entry));
  append(tenant, placing.group, page, placing.heat);
  keep_up(tenant);
}

void UntimedLog::trim(std::uint32_t page) {
  if (tables_.map[page] == 0) return;
  note_trim(ftl_, ftl_.tenants[owner_of(ftl_, LogicalPage(page))], LogicalPage(page));
  drop(tables_.look_up(page));
  tables_.map[page] = 0;
}

void UntimedLog::finish() {
  for (Tenant& tenant : ftl_.tenants) end_fillings(tenant);
  ftl_.counters = {};
  land_records();
  serve_at_once(card_, ftl_.memory);
}

}  // namespace omniflash::sim
