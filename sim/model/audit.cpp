#include "sim/model/audit.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/stamps.hpp"
#include "sim/model/log/inspection.hpp"

namespace omniflash::sim {
namespace {

using namespace ftl;
using Page = std::array<std::uint64_t, kPageBytes / 8>;

constexpr std::uint32_t kStripesPerReport = 4096;

std::uint32_t crc_of(const Page& page) {
  return crc32c_of(reinterpret_cast<const std::byte*>(page.data()), kPageBytes);
}

// What flash holds of one stripe.
struct StripeImage {
  Members holding = 0;
  Members bad = 0;
  Page folded{};  // the XOR of the good pages
  std::array<std::uint32_t, kMaxStripeWidth> crcs{};
  Spare parity{};
};

class Auditor {
 public:
  Auditor(Card& card, const Ftl& ftl)
      : card_(card), tables_(card.tables()), ftl_(ftl), striping_(ftl.striping) {}

  void check_stripe(StripeId stripe) {
    if (!tables_.is_live(stripe)) return;
    StripeImage image;
    for (std::uint32_t position = 0; position < striping_.width; ++position) {
      read_member(stripe, position, image);
    }
    ++audit_.stripes;
    audit_.pages += count_of(image.holding);
    const Members bad_data = image.bad & striping_.data_members();
    const bool parity_is_right = striping_.has_parity && matches_parity(image);
    if (image.bad == 0 && striping_.has_parity && !parity_is_right) {
      image.bad = striping_.parity_member();
    }
    if (image.bad == 0) return;
    audit_.damaged_pages += count_of(image.bad);
    audit_.damaged_stripes.push_back(stripe);
    if (parity_is_right) return;
    for (const auto position : each(bad_data & ~find_buffered(ftl_, stripe).members())) {
      audit_.lost_pages.push_back(raw(striping_.page_of(stripe, position)));
    }
  }

  void check_blocks(PlaneId plane) {
    for (std::uint32_t number = 0; number < ftl_.config.blocks_per_plane; ++number) {
      const Block& block = block_at(ftl_, plane, BlockId{number});
      std::uint32_t owned = 0;
      for (std::uint32_t offset = 0; offset < block.written; ++offset) {
        const PhysicalPage page = page_in(ftl_, BlockId{number}, offset);
        const MemberId member = tables_.owner_of(plane, page);
        if (member == kNoMember) continue;
        ++owned;
        // A flush's pages are valid before the map names them.
        const StripeId stripe{raw(member) / striping_.width};
        const bool named = tables_.look_up(member) == page && tables_.is_live(stripe);
        if (!named && find_buffered(ftl_, stripe).members() == 0) ++audit_.map_errors;
      }
      const Block& stored = tables_.blocks[block_index(ftl_, plane, BlockId{number})];
      const bool is_stored = std::memcmp(&stored, &block, offsetof(Block, valid)) == 0;
      if (owned != block.valid || !is_stored) ++audit_.map_errors;
    }
  }

  void check_slot(std::uint32_t number) {
    const BufferSlot& slot = tables_.slots[number];
    if (slot.sequence == 0 || slot.trimmed != 0) return;
    ++audit_.pages;
    if (crc32c_of(&card_.memory()[slot_page(ftl_, number)], kPageBytes) == slot.crc) return;
    const Buffered buffered = find_buffered(ftl_, striping_.stripe_of(slot.page));
    if (newest_slot(ftl_, buffered, raw(slot.page) % striping_.data) == number) {
      audit_.lost_pages.push_back(raw(slot.page));
    }
  }

  Audit finish() {
    std::ranges::sort(audit_.lost_pages);
    return std::move(audit_);
  }

 private:
  void read_member(StripeId stripe, std::uint32_t position, StripeImage& image) {
    const MemberId member = striping_.member(stripe, position);
    if (!tables_.is_mapped(member)) return;
    image.holding |= bit(position);
    image.bad |= bit(position);
    const PlaneId plane = striping_.plane_of(striping_.place(stripe), position);
    const PhysicalPage page = tables_.look_up(member);
    if (page == kUnmapped || card_.store().media().is_dead(raw(plane))) return;
    if (tables_.owner_of(plane, page) != member) ++audit_.map_errors;
    Page data;
    Spare spare;
    card_.store().read(tables_.drive_page(plane, page), reinterpret_cast<std::byte*>(data.data()),
                       spare);
    if (spare.bit_errors > ftl_.config.ecc_bits ||
        !is_current(striping_, spare, stripe, position, tables_.stamps[raw(member)]) ||
        crc_of(data) != spare.crc) {
      return;
    }
    image.bad &= ~bit(position);
    image.crcs[position] = spare.crc;
    if (position == striping_.data) image.parity = spare;
    for (std::size_t i = 0; i < data.size(); ++i) image.folded[i] ^= data[i];
  }

  // Whether parity agrees with the good members, and gives back the bad one if there is one.
  bool matches_parity(const StripeImage& image) const {
    const Members data = image.holding & striping_.data_members();
    if (count_of(image.bad) > 1 || (image.holding & ~image.bad & striping_.parity_member()) == 0) {
      return false;
    }
    if (image.bad != 0) return crc_of(image.folded) == image.parity.member_crc[lowest(image.bad)];
    for (const auto position : each(data)) {
      if (image.parity.member_crc[position] != image.crcs[position]) return false;
    }
    // The spare's `members` is never read, so no repair would mend it and none is needed.
    return image.folded == Page{};
  }

  Card& card_;
  Tables tables_;
  const Ftl& ftl_;
  const Striping& striping_;
  Audit audit_;
};

}  // namespace

Audit audit_drive(Card& card, const Ftl& ftl, const std::function<void(double)>& progress) {
  if (card.profile().is_log()) return audit_log_drive(card, ftl, progress);
  Auditor auditor(card, ftl);
  for (std::uint32_t stripe = 0; stripe < ftl.striping.stripes; ++stripe) {
    if (progress && stripe % kStripesPerReport == 0) {
      progress(static_cast<double>(stripe) / ftl.striping.stripes);
    }
    auditor.check_stripe(StripeId{stripe});
  }
  for (std::uint32_t plane = 0; plane < ftl.striping.planes; ++plane) {
    auditor.check_blocks(PlaneId{plane});
  }
  for (std::uint32_t slot = 0; slot < ftl.config.buffer_pages; ++slot) auditor.check_slot(slot);
  return auditor.finish();
}

}  // namespace omniflash::sim
