#include "sim/model/image/log_salvage.hpp"

#include <fmt/core.h>

#include <optional>
#include <unordered_map>

#include "sim/model/image/salvage.hpp"
#include "sim/model/log/tables.hpp"

namespace omniflash::sim::image {
namespace {

using namespace ftl::log;
using ftl::raw;

// A place that holds a version of a page. Of two, the one with the higher order is not the older.
struct Copy {
  std::uint64_t order = 0;
  std::uint32_t crc = 0;
  Location where = kNowhere;
};

// A spare names its own unit, and so shows how the dies were grouped when it was written.
bool dies_lie_along_channels(Card& card, const Image& image) {
  LogTables tables(card);
  std::int64_t votes = 0;
  for (std::uint32_t block = 0; block < ftl::block_count(card.config()); ++block) {
    const std::uint64_t page = std::uint64_t{block} * card.config().pages_per_block;
    Spare spare;
    image.read(page, nullptr, spare);
    for (const bool along : {false, true}) {
      tables.geometry.along = along;
      if (spare.sequence != 0 && low_word(spare.sequence) == raw(tables.unit_at(page)))
        votes += along ? 1 : -1;
    }
  }
  return votes != 0 ? votes > 0 : tables.superblocks[0].along != 0;
}

class LogSalvage {
 public:
  LogSalvage(Card& card, Image& image, const Losses& losses, std::vector<std::string>& doubts)
      : card_(card),
        image_(image),
        losses_(losses),
        doubts_(doubts),
        config_(card.config()),
        at_(card.layout().ftl),
        tables_(card),
        geometry_(tables_.geometry),
        slots_(card.tables().slots, config_.buffer_pages),
        is_rebuilt_(geometry_.superblocks) {}

  std::uint64_t run() {
    mend_tenancy();
    for (std::uint32_t number = 0; number < geometry_.superblocks; ++number)
      mend_superblock(number);
    for (std::uint32_t number = 0; number < geometry_.superblocks; ++number) find_copies(number);
    mend_slots();
    mend_map();
    find_tenants();
    return last_sequence_;
  }

 private:
  const DurableTenancy::Copy& tenancy() const {
    return tables_.tenancy->copies[tables_.tenancy->copy % 2];
  }

  std::uint32_t owner_of(std::uint32_t page) const {
    const Tenancy& terms = tenancy().tenancy;
    const std::uint64_t chunk = std::uint64_t{page} >> terms.chunk_shift % 32;
    return terms.chunk_shift != 0 && chunk < kMaxChunks ? terms.owners[chunk] : 0;
  }

  bool has_lost_entry(std::uint32_t page) const {
    return page < tables_.map.size() &&
           losses_.is_lost(entry_address(at_, ftl::LogicalPage(page)), 4);
  }

  // Flash does not say who the tenants were, and an undivided drive can hold all that they did.
  // The superblocks keep their holders, for sim/model/log/tenant_repair.hpp.
  void mend_tenancy() {
    DurableTenancy& kept = *tables_.tenancy;
    if (!losses_.is_useless(at_.checkpoints, offsetof(DurableTenancy, copies)) &&
        !losses_.is_lost(copy_address(at_, kept.copy), sizeof(DurableTenancy::Copy))) {
      return;
    }
    tables_.geometry.along = dies_lie_along_channels(card_, image_);
    kept = {.along = geometry_.along ? 1U : 0U};
    knows_tenants_ = false;
    doubts_.emplace_back(kForgottenTenants);
  }

  std::optional<Spare> readable_spare(Unit unit) const {
    Spare spare;
    image_.read(tables_.store_page(unit), nullptr, spare);
    const bool is_own = low_word(spare.sequence) == raw(unit) && high_word(spare.sequence) != 0;
    if (!is_own || spare.bit_errors > config_.ecc_bits || order_in(spare) >> 61U != 0) return {};
    return spare;
  }

  // A block's fill and its superblock's record each tell how much is programmed. If neither can, it
  // is taken as full: the spares' stamps leave out what was written before the last erase.
  void mend_superblock(std::uint32_t number) {
    SuperblockRecord& record = tables_.superblocks[number];
    const bool lost = losses_.is_useless(at_.blocks + number * sizeof record, sizeof record);
    for (std::uint32_t member = 0; member < geometry_.width; ++member) {
      const std::uint32_t block = tables_.store_block(number, member);
      if (!losses_.has_lost_fill(block)) continue;
      const std::uint32_t claimed = (record.members & ftl::bit(member)) != 0 ? record.claimed : 0;
      const std::uint32_t rows = lost ? geometry_.rows : claimed;
      image_.set_fill(block,
                      {static_cast<std::uint16_t>(rows * geometry_.columns), Fill::kChanged});
    }
    if (lost) record = record_from_flash(number);
    is_rebuilt_[number] = lost;
  }

  // Whatever is programmed counts as closed, so that it is erased before it is written again.
  SuperblockRecord record_from_flash(std::uint32_t number) const {
    SuperblockRecord record{.along = static_cast<std::uint8_t>(geometry_.along ? 1 : 0)};
    for (std::uint32_t member = 0; member < geometry_.width; ++member) {
      const std::uint32_t pages = image_.fill(tables_.store_block(number, member)).pages;
      if (pages != 0) record.claimed = geometry_.rows;
      for (std::uint32_t offset = 0; offset < pages; ++offset) {
        const std::optional<Spare> spare = readable_spare(tables_.unit_in(number, member, offset));
        if (!spare || high_word(spare->sequence) - 1 < record.erases) continue;
        if (high_word(spare->sequence) - 1 > record.erases) record.members = 0;
        record.erases = high_word(spare->sequence) - 1;
        record.members |= ftl::bit(member);
      }
    }
    if (record.claimed == 0) return record;
    if (ftl::count_of(record.members) < 2) record.members = ftl::first_members(geometry_.width);
    record.group = kFirstGcGroup;
    return record;
  }

  // Two that differ and cannot be told apart make a lost page, and not a guess.
  void consider(std::uint32_t page, const Copy& copy) {
    Copy& newest = newest_[page];
    if (newest.where == kNowhere || copy.order > newest.order) {
      newest = copy;
    } else if (copy.order == newest.order && copy.crc != newest.crc) {
      newest.where = kLost;
    }
  }

  // A page in another tenant's superblock was written before its addresses changed hands.
  void find_copies(std::uint32_t number) {
    const SuperblockRecord& record = tables_.superblocks[number];
    for (const auto member : each(record.members)) {
      for (std::uint32_t offset = 0; offset < record.claimed * geometry_.columns; ++offset) {
        const Unit unit = tables_.unit_in(number, member, offset);
        const std::optional<Spare> spare = readable_spare(unit);
        if (!spare || spare->sequence != stamp_for(unit, record.erases)) continue;
        last_sequence_ = std::max(last_sequence_, order_in(*spare));
        if (spare->kind != PageKind::kData || !has_lost_entry(spare->logical) ||
            member == geometry_.parity_member(number, offset / geometry_.columns, record.members) ||
            (knows_tenants_ && !is_rebuilt_[number] && record.tenant != owner_of(spare->logical))) {
          continue;
        }
        consider(spare->logical, {order_in(*spare), spare->crc, on_flash(unit)});
      }
    }
  }

  Bytes buffered_page(std::uint32_t slot) const {
    return card_.memory().subspan(at_.buffer + std::uint64_t{slot} * kPageBytes, kPageBytes);
  }

  // The map says whose page a slot holds, and the image has checked that page by itself.
  void mend_slots() {
    std::vector<bool> is_lost(slots_.size());
    for (std::uint32_t number = 0; number < slots_.size(); ++number) {
      is_lost[number] = losses_.is_useless(at_.slots + number * sizeof slots_[0], sizeof slots_[0]);
      if (is_lost[number]) slots_[number] = {};
      last_sequence_ = std::max(last_sequence_, slots_[number].sequence);
    }
    lost_slots_ = std::ranges::count(is_lost, true);
    for (std::uint32_t page = 0; page < tables_.map.size() && lost_slots_ != 0; ++page) {
      const Location where = tables_.look_up(page);
      if (!is_in_slot(where) || slot_of(where) >= slots_.size() || !is_lost[slot_of(where)])
        continue;
      const Bytes data = buffered_page(slot_of(where));
      if (std::ranges::count(data, kLostByte) == kPageBytes) {
        tables_.map[page] = entry_for(kLost, 0);
        continue;
      }
      ftl::BufferSlot& slot = slots_[slot_of(where)];
      slot = {++last_sequence_, ftl::LogicalPage(page), checksum(data), 0, kWasMapped};
      slot.check = ftl::check_of(slot, slot.sequence);
    }
  }

  // Only a column that held nothing valid is given back.
  bool was_given_back(Unit unit) const {
    const ftl::log::Place place = geometry_.locate(unit);
    for (const auto member : each(tables_.superblocks[place.superblock].members)) {
      Page data;
      Spare spare;
      const Unit other = Unit(raw(unit) + (member - place.member) * geometry_.columns);
      image_.read(tables_.store_page(other), data.data(), spare);
      if (!all_zeros(data)) return false;
    }
    return true;
  }

  // A slot goes before a unit with the same bytes, whose stripe a cut may have left unfinished.
  void mend_map() {
    for (std::uint32_t number = 0; number < slots_.size(); ++number) {
      const ftl::BufferSlot& slot = slots_[number];
      if ((slot.unused & kWasMapped) == 0 || !has_lost_entry(raw(slot.page)) ||
          checksum(buffered_page(number)) != slot.crc) {
        continue;
      }
      consider(raw(slot.page), {slot.sequence, slot.crc, in_slot(number)});
      Copy& newest = newest_[raw(slot.page)];
      if (newest.crc == slot.crc && newest.where != kLost) newest.where = in_slot(number);
    }
    std::uint64_t guessed = 0;
    for (std::uint32_t page = 0; page < tables_.map.size(); ++page) {
      if (!has_lost_entry(page)) continue;
      ++guessed;
      const auto found = newest_.find(page);
      Location where = found == newest_.end() ? kNowhere : found->second.where;
      if (is_on_flash(where) && was_given_back(unit_of(where))) where = kNowhere;
      tables_.map[page] = entry_for(where, 0);
    }
    if (guessed == 0) return;
    doubts_.push_back(fmt::format(
        "the map of {} pages was rebuilt from flash, so one that was trimmed may have its old "
        "contents, and one that is damaged too may be older or zeros",
        guessed));
    if (lost_slots_ == 0) return;
    doubts_.push_back(fmt::format(
        "up to {} of those were in the write buffer, and are older or zeros", lost_slots_));
  }

  // One with nothing valid goes to the owner of its dies, and the controller hands on any surplus.
  void find_tenants() {
    if (std::ranges::count(is_rebuilt_, true) == 0) return;
    for (std::uint32_t number = 0; number < geometry_.superblocks; ++number) {
      if (is_rebuilt_[number])
        tables_.superblocks[number].tenant = tenancy().set_owners[number % geometry_.sets];
    }
    for (std::uint32_t page = 0; page < tables_.map.size(); ++page) {
      const Location where = tables_.look_up(page);
      if (!is_on_flash(where)) continue;
      const std::uint32_t number = geometry_.superblock_of(unit_of(where));
      if (number < geometry_.superblocks && is_rebuilt_[number])
        tables_.superblocks[number].tenant = owner_of(page);
    }
  }

  Card& card_;
  Image& image_;
  const Losses& losses_;
  std::vector<std::string>& doubts_;
  const ftl::Config& config_;
  const ftl::Layout& at_;
  LogTables tables_;
  const Geometry& geometry_;
  std::span<ftl::BufferSlot> slots_;
  std::vector<bool> is_rebuilt_;                    // for each superblock's record
  std::unordered_map<std::uint32_t, Copy> newest_;  // of the pages whose entries are lost
  bool knows_tenants_ = true;
  std::uint64_t lost_slots_ = 0;
  std::uint64_t last_sequence_ = 0;
};

}  // namespace

std::uint64_t salvage_log(Card& card, Image& image, const Losses& losses,
                          std::vector<std::string>& doubts) {
  return LogSalvage(card, image, losses, doubts).run();
}

}  // namespace omniflash::sim::image
