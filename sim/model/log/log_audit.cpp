#include <algorithm>
#include <array>
#include <tuple>

#include "hls/ftl/log/log_state.hpp"
#include "sim/model/log/inspection.hpp"
#include "sim/model/log/tables.hpp"

namespace omniflash::sim {
namespace {

using namespace ftl::log;
using ftl::Members;
using ftl::raw;
using Words = std::array<std::uint64_t, kPageBytes / 8>;

// What flash holds of one column of a stripe.
struct Column {
  Members bad = 0;
  Words folded{};          // the XOR of the good units
  std::uint32_t crcs = 0;  // and of their CRCs, with those that parity lists in place of its own
};

class LogAuditor {
 public:
  LogAuditor(Card& card, const Log& ftl) : card_(card), tables_(card), ftl_(ftl) {}

  // A stripe that holds nothing valid may be one that a cut spoilt.
  void check_superblock(std::uint32_t number) {
    const Geometry& geometry = tables_.geometry;
    const std::uint64_t damaged = audit_.damaged_pages;
    std::uint32_t valid = 0;
    for (std::uint32_t row = 0; row < tables_.superblocks[number].claimed; ++row) {
      const std::uint32_t before = valid;
      for (std::uint32_t column = 0; column < geometry.columns; ++column) {
        valid += check_column(number, raw(geometry.first_unit(number, row)) + column);
      }
      if (valid != before) ++audit_.stripes;
    }
    if (valid != ftl_.superblocks[number].valid) ++audit_.map_errors;
    if (audit_.damaged_pages != damaged) audit_.damaged_stripes.push_back(ftl::StripeId{number});
  }

  void check_entry(std::uint32_t page) {
    const Location where = tables_.look_up(page);
    if (where == kLost) audit_.lost_pages.push_back(page);
    if (is_on_flash(where)) {
      const std::uint32_t unit = raw(unit_of(where));
      if (unit >= tables_.owners.size() || tables_.owners[unit] != page + 1 ||
          tables_.superblocks[tables_.geometry.superblock_of(Unit(unit))].tenant !=
              owner_of(ftl_, ftl::LogicalPage(page))) {
        ++audit_.map_errors;
      }
    }
    if (!is_in_slot(where)) return;
    if (slot_of(where) >= ftl_.config.buffer_pages) return void(++audit_.map_errors);
    const ftl::BufferSlot& slot = card_.tables().slots[slot_of(where)];
    const CardAddress data = ftl_.at.buffer + CardAddress{slot_of(where)} * kPageBytes;
    ++audit_.pages;
    if (raw(slot.page) != page) ++audit_.map_errors;
    if (crc32c_of(&card_.memory()[data], kPageBytes) != slot.crc) audit_.lost_pages.push_back(page);
  }

  // Each superblock's record names its holder, each tenant's counts are those of what it holds, and
  // each set is some tenant's.
  void check_tenants() {
    const Geometry& geometry = tables_.geometry;
    Sets at_home = 0;
    std::uint32_t shares = 0;
    for (const Tenant& tenant : ftl_.tenants) {
      Tenant counted;
      for (std::uint32_t number = 0; number < geometry.superblocks; ++number) {
        if (tables_.superblocks[number].tenant != tenant.number) continue;
        const Superblock& superblock = ftl_.superblocks[number];
        ++counted.superblocks;
        counted.strays += is_stray(tenant, superblock.set);
        counted.free_superblocks += superblock.use == Use::kFree;
        counted.valid_pages += superblock.valid;
      }
      const auto counts = [](const Tenant& of) {
        return std::tie(of.superblocks, of.strays, of.free_superblocks, of.valid_pages);
      };
      if (counts(counted) != counts(tenant) || held_pages(tenant) > tenant.share.pages)
        ++audit_.map_errors;
      const bool owns_sets = ftl_.partition.terms[tenant.number].isolation >= Isolation::kDie;
      for (const Tenant& other : ftl_.tenants) {
        if (owns_sets && &other != &tenant && (other.sets & tenant.sets) != 0) ++audit_.map_errors;
      }
      at_home |= tenant.sets;
      shares += tenant.share.superblocks;
    }
    if (at_home != first_sets(geometry.sets) || shares != geometry.superblocks) ++audit_.map_errors;
  }

  Audit finish() {
    std::ranges::sort(audit_.lost_pages);
    return std::move(audit_);
  }

 private:
  static std::uint32_t crc_of(const Words& page) {
    return crc32c_of(reinterpret_cast<const std::byte*>(page.data()), kPageBytes);
  }

  void read_unit(Unit unit, Column& column) {
    const Place place = tables_.geometry.locate(unit);
    const std::uint32_t owner = tables_.owners[raw(unit)];
    Words data;
    Spare spare;
    card_.store().read(tables_.store_page(unit), reinterpret_cast<std::byte*>(data.data()), spare);
    if (card_.store().media().is_dead(place.die) || spare.bit_errors > ftl_.config.ecc_bits ||
        spare.sequence != stamp_for(unit, tables_.superblocks[place.superblock].erases) ||
        crc_of(data) != spare.crc ||
        (owner != 0 && (spare.kind != PageKind::kData || spare.logical != owner - 1))) {
      column.bad |= ftl::bit(place.member);
      return;
    }
    column.crcs ^= spare.kind == PageKind::kParity ? spare.members : spare.crc;
    for (std::size_t i = 0; i < data.size(); ++i) column.folded[i] ^= data[i];
  }

  // Returns its valid units.
  std::uint32_t check_column(std::uint32_t number, std::uint32_t first) {
    const Members members = tables_.superblocks[number].members;
    const auto unit_of_member = [&](auto member) {
      return first + member * tables_.geometry.columns;
    };
    Members valid = 0;
    for (const auto member : each(members)) {
      const std::uint32_t owner = tables_.owners[unit_of_member(member)];
      if (owner == 0) continue;
      valid |= ftl::bit(member);
      if (tables_.look_up(owner - 1) != on_flash(Unit(unit_of_member(member)))) ++audit_.map_errors;
    }
    if (valid == 0) return 0;
    Column column;
    for (const auto member : each(members)) read_unit(Unit(unit_of_member(member)), column);
    audit_.pages += ftl::count_of(valid) + 1;
    audit_.damaged_pages += ftl::count_of(column.bad);
    if (column.bad == 0 && (column.folded != Words{} || column.crcs != 0)) ++audit_.damaged_pages;
    const bool can_rebuild = ftl::count_of(column.bad) == 1 && crc_of(column.folded) == column.crcs;
    for (const auto member : each(can_rebuild ? 0 : column.bad & valid)) {
      audit_.lost_pages.push_back(tables_.owners[unit_of_member(member)] - 1);
    }
    return ftl::count_of(valid);
  }

  Card& card_;
  LogTables tables_;
  const Log& ftl_;
  Audit audit_;
};

}  // namespace

Audit audit_log_drive(Card& card, const ftl::Ftl& ftl,
                      const std::function<void(double)>& progress) {
  const auto& log = static_cast<const Log&>(ftl);
  LogAuditor auditor(card, log);
  for (std::uint32_t number = 0; number < log.geometry.superblocks; ++number) {
    if (progress) progress(static_cast<double>(number) / log.geometry.superblocks);
    auditor.check_superblock(number);
  }
  for (std::uint32_t page = 0; page < ftl.config.capacity_pages; ++page) auditor.check_entry(page);
  auditor.check_tenants();
  return auditor.finish();
}

}  // namespace omniflash::sim
