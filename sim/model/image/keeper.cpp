#include "sim/model/image/keeper.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "driver/base/error.hpp"
#include "hls/ftl/log/durable.hpp"
#include "sim/model/card.hpp"
#include "sim/model/health.hpp"
#include "sim/model/image/reclaim.hpp"
#include "sim/model/image/salvage.hpp"
#include "sim/model/image/state.hpp"

namespace omniflash::sim::image {
namespace {

// Looking for space to give back reads the reverse map, so a large drive does it less often.
constexpr std::uint64_t kLeastTrimmedPages = 256;
constexpr std::uint64_t kCapacityPerTrimmedPage = 4096;

// The log layout never clears a slot's record, which counts only while the map names the slot.
bool counts(const Card& card, const ftl::BufferSlot& slot, std::uint32_t number) {
  if (!card.profile().is_log()) return true;
  card.audit(ftl::log::entry_address(card.layout().ftl, slot.page), 4);
  return ftl::log::location_in(card.tables().stamps[raw(slot.page)]) == ftl::log::in_slot(number);
}

}  // namespace

Keeper::Keeper(Card& card, std::unique_ptr<Image> image)
    : card_(card),
      image_(std::move(image)),
      guard_(card.memory().subspan(card.layout().ftl.map,
                                   card.layout().ftl.buffer - card.layout().ftl.map)) {
  const ftl::Layout& at = card.layout().ftl;
  const auto ram = card.memory().subspan(at.header, at.end - at.header);
  const Damage& damage = image_->load(ram);
  const std::string harm =
      damage.stops_the_drive() ? describe(damage, card) : find_ram_damage(card);
  if (!harm.empty() && image_->use() != ImageUse::kRepair) {
    throw InputError(fmt::format(
        "{}: the image is damaged in {}; restore it from a copy, or save what is left with "
        "`omniflash check --repair`",
        image_->path().string(), harm));
  }
  if (!harm.empty()) {
    doubts_ = salvage(card, *image_);
    image_->replace_tables(ram);
  }
  for (const std::uint64_t offset : image_->used_table_pages()) {
    take_on_lines(at.header + offset, kPageBytes);
  }
  if (image_->read_only() && card.tables().header->read_only == ftl::ReadOnly::kNo) {
    card.tables().header->read_only = ftl::ReadOnly::kProtected;
    take_on_lines(at.header, sizeof(ftl::DurableHeader));
  }
}

Keeper::~Keeper() {
  try {
    if (!changing_) return;
    forget_free_buffer_pages();
    if (trimmed_pages_ != 0) reclaim(card_, *image_, nullptr);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): only space is lost
  }
}

void Keeper::take_on_lines(CardAddress address, std::uint64_t bytes) {
  const std::uint64_t offset = address - card_.layout().ftl.map;
  for (auto line = offset / kLineBytes; line * kLineBytes < offset + bytes; ++line) {
    guard_.accept(line);
  }
}

void Keeper::fail_audit(const std::string& what) {
  const std::string reason = fmt::format(
      "{}: the drive has stopped, since its audit found {}; none of that has reached the image, so "
      "open it again",
      image_->path().string(), what);
  image_->stop(reason);
  throw Error(reason);
}

void Keeper::audit(CardAddress address, std::uint64_t bytes) {
  const ftl::Layout& at = card_.layout().ftl;
  if (address >= at.buffer) return;
  const std::uint64_t end = std::min(address + bytes, at.buffer) - at.map;
  for (auto line = (address - at.map) / kLineBytes; line * kLineBytes < end; ++line) {
    if (guard_.is_intact(line)) continue;
    fail_audit(fmt::format("a stray write at card address {:#x}", at.map + line * kLineBytes));
  }
}

void Keeper::wrote(CardAddress address, std::uint64_t bytes) {
  const ftl::Layout& at = card_.layout().ftl;
  const auto save = [&](CardAddress first, std::uint64_t count) {
    image_->store(first - at.header, card_.memory().subspan(first, count));
  };
  if (address >= at.end) return wrote_spares(address, bytes);
  if (address >= at.buffer) {
    const CardAddress end = std::min(
        address + bytes, at.buffer + std::uint64_t{card_.config().buffer_pages} * kPageBytes);
    for (CardAddress page = address - address % kPageBytes; page < end; page += kPageBytes) {
      save(page, kPageBytes);
    }
    return;
  }
  take_on_lines(address, bytes);
  if (address < at.header) return;
  if (const std::string harm = find_ram_damage(card_, address, bytes); !harm.empty()) {
    fail_audit("nonsense in " + harm);
  }
  const CardAddress first = address - address % kLineBytes;
  save(first, (address + bytes - first + kLineBytes - 1) / kLineBytes * kLineBytes);
}

// The RTL's emulator writes a page and then its spare, and erases by writing zeros over spares.
void Keeper::wrote_spares(CardAddress address, std::uint64_t bytes) {
  const CardLayout& layout = card_.layout();
  if (address < layout.nand_spares || address >= layout.nand_pages) return;
  const std::uint32_t pages_per_block = card_.config().pages_per_block;
  const std::uint64_t offset = address - layout.nand_spares;
  const auto end = std::min((offset + bytes) / sizeof(Spare), card_.profile().raw_pages());
  for (std::uint64_t page = offset / sizeof(Spare); page < end; ++page) {
    Spare spare;
    std::memcpy(&spare, &card_.memory()[layout.nand_spares + page * sizeof spare], sizeof spare);
    if (!all_zeros(bytes_of(spare))) {
      program(page, &card_.memory()[layout.nand_pages + page * kPageBytes], spare);
    } else if (page % pages_per_block == 0) {
      image_->erase(page / pages_per_block);
    }
  }
}

// A page that fails its CRC is most often a bad one being copied. It must not be one of the
// buffer's that was sound when it was saved.
void Keeper::program(std::uint64_t page, const std::byte* data, const Spare& spare) {
  const std::uint32_t crc = checksum({data, kPageBytes});
  if (spare.kind == PageKind::kData && crc != spare.crc) {
    for (std::uint32_t slot = 0; slot < card_.config().buffer_pages; ++slot) {
      const CardAddress address = card_.layout().ftl.buffer + std::uint64_t{slot} * kPageBytes;
      if (card_.tables().slots[slot].crc == spare.crc && image_->saved_crc(slot) == spare.crc &&
          std::memcmp(&card_.memory()[address], data, kPageBytes) == 0) {
        fail_audit(fmt::format("a stray write to the buffer's page at {:#x}", address));
      }
    }
  }
  image_->program(page, data, crc, spare);
}

void Keeper::host_changes(std::uint64_t trimmed_pages) {
  trimmed_pages_ += trimmed_pages;
  if (changing_ || image_->read_only()) return;
  image_->begin_changes();
  changing_ = true;
}

void Keeper::give_back_trimmed_space(const ftl::Ftl& running) {
  const std::uint64_t enough =
      std::max(kLeastTrimmedPages, card_.config().capacity_pages / kCapacityPerTrimmedPage);
  if (!changing_ || trimmed_pages_ < enough) return;
  trimmed_pages_ = 1;  // so that the close looks again at what is still in use now
  reclaim(card_, *image_, &running);
}

// Only once the drive has stopped: until then a free slot's page may be filling.
void Keeper::forget_free_buffer_pages() {
  const ftl::Layout& at = card_.layout().ftl;
  const std::uint32_t slots = card_.config().buffer_pages;
  audit(at.slots, slots * sizeof(ftl::BufferSlot));
  for (std::uint32_t number = 0; number < slots; ++number) {
    const ftl::BufferSlot& slot = card_.tables().slots[number];
    if (slot.sequence != 0 && slot.trimmed == 0 && counts(card_, slot, number)) continue;
    image_->store(at.buffer - at.header + std::uint64_t{number} * kPageBytes, Page{});
  }
}

}  // namespace omniflash::sim::image
