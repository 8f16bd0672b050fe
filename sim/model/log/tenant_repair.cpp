#include "sim/model/log/tenant_repair.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "hls/ftl/log/shares.hpp"
#include "sim/model/image/losses.hpp"
#include "sim/model/log/tables.hpp"

namespace omniflash::sim {
namespace {

using namespace ftl::log;
using ftl::kNone;

class TenantRepair {
 public:
  TenantRepair(Card& card, const Tenancy& tenancy)
      : card_(card),
        tenancy_(tenancy),
        at_(card.layout().ftl),
        tables_(card),
        geometry_(tables_.geometry),
        losses_(card, card.image()->damage()),
        holders_(geometry_.superblocks, kNone) {}

  // Returns whether no superblock has two tenants' pages, and no tenant has too many.
  bool find_holders(std::span<const PageRange> unused) {
    std::vector<bool> is_unused(tables_.map.size());
    for (const PageRange& range : unused)
      std::fill_n(is_unused.begin() + range.first_page, range.pages, true);
    std::array<std::uint32_t, kMaxTenants> held{};
    for (std::uint32_t page = 0; page < tables_.map.size(); ++page) {
      const Location where = tables_.look_up(page);
      if (where == kNowhere) continue;
      const std::uint32_t owner = tenancy_.owners[page >> tenancy_.chunk_shift];
      const std::uint32_t number =
          is_on_flash(where) ? geometry_.superblock_of(unit_of(where)) : kNone;
      if (is_unused[page] || is_former_tenants(page, owner, number)) {
        dropped_.push_back(page);
        continue;
      }
      if (++held[owner] > tenancy_.tenants[owner].pages) return false;
      if (number >= geometry_.superblocks) continue;
      if (holders_[number] != kNone && holders_[number] != owner) return false;
      holders_[number] = owner;
    }
    for (std::uint32_t number = 0; number < geometry_.superblocks; ++number) {
      const std::uint32_t recorded = tables_.superblocks[number].tenant;
      if (holders_[number] == kNone && has_record(number))
        holders_[number] = tenancy_.tenants[recorded].pages != 0 ? recorded : 0;
    }
    return true;
  }

  // The controller's rule says how many each is to have. Returns whether they fit.
  bool find_sets() {
    std::ranges::copy(tenancy_.tenants, partition_.terms);
    partition_.along = geometry_.along;
    Sets free = partition_.sets[0] = first_sets(geometry_.sets);
    Shares shares;
    if ((needs_sets_along(geometry_, partition_) && !partition_.along) ||
        assign_sets(card_.config(), geometry_, free, partition_) != Refusal::kNone ||
        share_out(card_.config(), geometry_, partition_, shares) != Refusal::kNone) {
      return false;
    }
    for (const Isolation isolation : {Isolation::kChannel, Isolation::kDie}) {
      for (std::uint32_t tenant = 1; tenant < kMaxTenants; ++tenant) {
        if (partition_.terms[tenant].isolation != isolation) continue;
        Sets& own = partition_.sets[tenant];
        const std::uint32_t count = count_sets(own);
        for (own = 0; count_sets(own) < count; free &= ~own) own |= fullest_of(tenant, free);
      }
    }
    partition_.sets[0] = free;
    return true;
  }

  // The record of tenants goes last, so that a repair that is killed can be run again.
  void store() {
    for (const std::uint32_t page : dropped_) {
      tables_.map[page] = entry_for(kNowhere, 0);
      card_.wrote(entry_address(at_, ftl::LogicalPage(page)), sizeof tables_.map[page]);
    }
    for (std::uint32_t number = 0; number < geometry_.superblocks; ++number) {
      SuperblockRecord& record = tables_.superblocks[number];
      record.tenant = holders_[number] != kNone ? holders_[number]
                                                : owner_of_set(partition_, number % geometry_.sets);
      card_.wrote(at_.blocks + number * sizeof record, sizeof record);
    }
    DurableTenancy& kept = *tables_.tenancy;
    DurableTenancy::Copy& copy = kept.copies[1 - kept.copy];
    copy.tenancy = tenancy_;
    for (std::uint32_t set = 0; set < kMaxSets; ++set)
      copy.set_owners[set] = owner_of_set(partition_, set);
    card_.wrote(copy_address(at_, 1 - kept.copy), sizeof copy);
    kept.copy = 1 - kept.copy;
    card_.wrote(at_.checkpoints, sizeof kept.copy);
  }

 private:
  bool has_record(std::uint32_t number) const {
    return !losses_.is_lost(at_.blocks + number * sizeof(SuperblockRecord),
                            sizeof(SuperblockRecord));
  }

  // The salvage took the newest copy for a lost entry, and could not know whose the page now is.
  bool is_former_tenants(std::uint32_t page, std::uint32_t owner, std::uint32_t number) const {
    return number < geometry_.superblocks && has_record(number) &&
           tables_.superblocks[number].tenant != owner &&
           losses_.is_lost(entry_address(at_, ftl::LogicalPage(page)), sizeof tables_.map[page]);
  }

  // The set, or for channels the bank, where it has the most superblocks and others the fewest.
  Sets fullest_of(std::uint32_t tenant, Sets free) const {
    const bool by_bank = partition_.terms[tenant].isolation == Isolation::kChannel;
    Sets best = 0;
    std::int64_t best_score = 0;
    for (std::uint32_t set = 0; set < geometry_.sets; ++set) {
      const Sets sets = by_bank ? bank_of(geometry_, set) : set_bit(set);
      if ((sets & ~free) != 0) continue;
      std::int64_t score = 0;
      for (std::uint32_t number = 0; number < geometry_.superblocks; ++number) {
        if (holders_[number] == kNone || !has_set(sets, number % geometry_.sets)) continue;
        score += holders_[number] == tenant ? geometry_.superblocks : -1L;
      }
      if (best != 0 && score <= best_score) continue;
      best = sets;
      best_score = score;
    }
    return best;
  }

  Card& card_;
  const Tenancy& tenancy_;
  const ftl::Layout& at_;
  LogTables tables_;
  const Geometry& geometry_;
  image::Losses losses_;
  std::vector<std::uint32_t> holders_;  // of each superblock, where anything tells
  std::vector<std::uint32_t> dropped_;
  Partition partition_{};
};

}  // namespace

bool lacks_tenants(const Card& card) {
  if (!card.profile().is_log()) return false;
  const DurableTenancy& kept = *LogTables(card).tenancy;
  return std::ranges::count(std::span(kept.copies[kept.copy].tenancy.tenants).subspan(1), 0U,
                            &TenantTerms::pages) == kMaxTenants - 1;
}

bool read_at_rest(Card& card, std::uint32_t page, std::span<std::byte, kPageBytes> target) {
  const LogTables tables(card);
  const Location where = tables.look_up(page);
  if (is_in_slot(where) && slot_of(where) < card.config().buffer_pages) {
    const CardAddress data = card.layout().ftl.buffer + CardAddress{slot_of(where)} * kPageBytes;
    std::memcpy(target.data(), &card.memory()[data], kPageBytes);
    return crc32c_of(target.data(), kPageBytes) == card.tables().slots[slot_of(where)].crc;
  }
  if (is_on_flash(where) && ftl::raw(unit_of(where)) < tables.owners.size()) {
    Spare spare;
    card.store().read(tables.store_page(unit_of(where)), target.data(), spare);
    return spare.logical == page && spare.bit_errors <= card.config().ecc_bits &&
           crc32c_of(target.data(), kPageBytes) == spare.crc;
  }
  std::ranges::fill(target, std::byte{});
  return where == kNowhere;
}

void restore_tenants(Card& card, const Tenancy& tenancy, std::span<const PageRange> unused) {
  TenantRepair repair(card, tenancy);
  if (repair.find_holders(unused) && repair.find_sets()) repair.store();
}

}  // namespace omniflash::sim
