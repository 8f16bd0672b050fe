#include "sim/model/image/salvage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "hls/ftl/stamps.hpp"
#include "sim/model/image/log_salvage.hpp"
#include "sim/model/image/spares.hpp"
#include "sim/model/lap_record.hpp"

namespace omniflash::sim::image {
namespace {

// The sound copies on flash of one member, by their sequences.
using Copies = std::map<std::uint64_t, Spare>;

class FixedSalvage {
 public:
  FixedSalvage(Card& card, Image& image, const Losses& losses, std::vector<std::string>& doubts)
      : card_(card),
        image_(image),
        losses_(losses),
        doubts_(doubts),
        config_(card.config()),
        at_(card.layout().ftl),
        striping_(config_) {}

  // Returns the highest sequence that it has met.
  std::uint64_t run() {
    for (std::uint32_t block = 0; block < ftl::block_count(config_); ++block) mend_block(block);
    mend_slots();
    if (losses_.is_useless(at_.header + ftl::kLapRecordAt, sizeof(ftl::LapRecord))) {
      lap_record(card_) = find_laps();
    }
    read_spares();
    mend_stamps();
    return last_sequence_;
  }

 private:
  // A block's record and its fill each tell how much of it is programmed. If neither can, it is
  // taken as full: the stamps leave out whatever is stale in it.
  void mend_block(std::uint32_t number) {
    ftl::Block& block = card_.tables().blocks[number];
    const CardAddress address = at_.blocks + std::uint64_t{number} * sizeof block;
    const bool lost = losses_.is_useless(address, sizeof block);
    if (losses_.has_lost_fill(number)) {
      const auto pages = static_cast<std::uint16_t>(lost ? config_.pages_per_block : block.claimed);
      image_.set_fill(number, {pages, Fill::kChanged});
    }
    const std::uint16_t pages = image_.fill(number).pages;
    if (lost)
      block = {.opened = pages != 0 ? kAgedSequence : 0, .claimed = pages, .written = pages};
    last_sequence_ = std::max(last_sequence_, block.opened);
  }

  void mend_slots() {
    std::uint32_t dropped = 0;
    for (std::uint32_t number = 0; number < config_.buffer_pages; ++number) {
      ftl::BufferSlot& slot = card_.tables().slots[number];
      const CardAddress address = at_.slots + std::uint64_t{number} * sizeof slot;
      if (losses_.is_useless(address, sizeof slot)) {
        slot = {};
        ++dropped;
      }
      last_sequence_ = std::max(last_sequence_, slot.sequence);
    }
    if (dropped == 0) return;
    doubts_.push_back(fmt::format(
        "up to {} pages in the write buffer are lost, and nothing says which they were; they may "
        "be older or zeros",
        dropped));
  }

  bool has_lost_stamps(std::uint32_t stripe) const {
    const std::uint64_t bytes = std::uint64_t{striping_.width} * sizeof(std::uint32_t);
    return losses_.is_lost(at_.stamps + stripe * bytes, bytes);
  }

  // Calls `visit` with the page, its plane, its member and its spare.
  template <typename Visit>
  void each_spare(Visit visit) const {
    for (std::uint32_t block = 0; block < ftl::block_count(config_); ++block) {
      for (std::uint32_t offset = 0; offset < card_.tables().blocks[block].written; ++offset) {
        const std::uint64_t page = std::uint64_t{block} * config_.pages_per_block + offset;
        Spare spare;
        image_.read(page, nullptr, spare);
        const std::optional<std::uint32_t> member = member_named(striping_, spare);
        if (!member || spare.bit_errors > config_.ecc_bits || spare.sequence >> 61U != 0) continue;
        visit(page, ftl::PlaneId(block / config_.blocks_per_plane), *member, spare);
      }
    }
  }

  static ftl::PlaneId plane_of(const ftl::Striping& striping, std::uint32_t member) {
    const ftl::StripeId stripe{member / striping.width};
    return striping.plane_of(striping.place(stripe), member % striping.width);
  }

  // The inverse of Striping::shift_after.
  std::uint32_t laps_to_reach(ftl::PlaneId plane, std::uint32_t member) const {
    const std::uint32_t width = striping_.width;
    const std::uint32_t home = raw(plane_of(striping_, member));
    const std::uint32_t groups =
        (raw(plane) / width + striping_.groups - home / width) % striping_.groups;
    const std::uint32_t rounds = (raw(plane) + 2 * width - home % width - groups % width) % width;
    return rounds * striping_.groups + groups;
  }

  // Count the moves of all laps together. A copy's plane shows that the count, when it was flushed,
  // was past its stripe in one lap and not yet in the next. A trimmed stripe's copy may be many
  // laps old, so each is taken back by whole cycles until it agrees with the newer ones. The least
  // count that they all have reached then explains every live stripe.
  ftl::LapRecord find_laps() const {
    struct Sighting {
      std::uint64_t sequence = 0;
      std::int64_t reached = 0;
    };
    const std::int64_t lap = striping_.stripes;
    const std::int64_t cycle = lap * striping_.planes;
    std::vector<Sighting> stripes(striping_.stripes);
    each_spare([&](std::uint64_t, ftl::PlaneId plane, std::uint32_t member, const Spare& spare) {
      const std::uint32_t stripe = member / striping_.width;
      const bool counts =
          has_lost_stamps(stripe) || card_.tables().stamps[member] == ftl::stamp_of(spare.sequence);
      if (counts && spare.sequence >= stripes[stripe].sequence) {
        stripes[stripe] = {spare.sequence,
                           cycle + laps_to_reach(plane, member) * lap - lap + stripe + 1};
      }
    });
    std::erase_if(stripes, [](const Sighting& stripe) { return stripe.sequence == 0; });
    if (stripes.empty()) return {};
    std::ranges::sort(stripes, std::greater{}, &Sighting::sequence);
    std::int64_t least = stripes[0].reached;
    std::int64_t most = least + lap - 1;
    for (const Sighting& stripe : stripes) {
      const std::int64_t reached = most - ((most - stripe.reached) % cycle + cycle) % cycle;
      least = std::max(least, reached);
      most = std::min(most, reached + lap - 1);
    }
    return {static_cast<std::uint32_t>(least % cycle / lap),
            static_cast<std::uint32_t>(least % lap)};
  }

  void read_spares() {
    const ftl::Striping now = striping_of(card_);
    each_spare([&](std::uint64_t page, ftl::PlaneId plane, std::uint32_t member, Spare& spare) {
      last_sequence_ = std::max(last_sequence_, spare.sequence);
      if (!has_lost_stamps(member / striping_.width) || plane != plane_of(now, member)) return;
      Page data;
      image_.read(page, data.data(), spare);
      if (checksum(data) == spare.crc) copies_[member][spare.sequence] = spare;
    });
  }

  // Parity is programmed last, so the newest tells which flush was the last to end, and what each
  // member held after it. A stripe that lacks more than parity can rebuild was trimmed, and has
  // since been partly erased or given back.
  void stamp_from_flash(std::uint32_t stripe, std::span<std::uint32_t> stamps) {
    const std::uint32_t first = stripe * striping_.width;
    const Copies& parities = copies_[first + striping_.width - 1];
    std::ranges::fill(stamps, 0);
    if (parities.empty()) return;
    const Spare& parity = parities.rbegin()->second;
    stamps.back() = ftl::stamp_of(parity.sequence);
    unsigned missing = 0;
    for (std::uint32_t position = 0; position + 1 < striping_.width; ++position) {
      if ((parity.members & ftl::bit(position)) == 0) continue;
      std::optional<std::uint64_t> found;
      for (const auto& [sequence, spare] : copies_[first + position]) {
        if (sequence <= parity.sequence && spare.crc == parity.member_crc[position])
          found = sequence;
      }
      stamps[position] = ftl::stamp_of(found.value_or(parity.sequence));
      missing += found ? 0 : 1;
    }
    if (missing > 1) std::ranges::fill(stamps, 0);
  }

  void mend_stamps() {
    std::uint64_t guessed = 0;
    for (std::uint32_t stripe = 0; stripe < striping_.stripes; ++stripe) {
      const std::span stamps(card_.tables().stamps + std::uint64_t{stripe} * striping_.width,
                             striping_.width);
      if (has_lost_stamps(stripe)) {
        stamp_from_flash(stripe, stamps);
        guessed += striping_.data;
      }
      auto& live = reinterpret_cast<std::uint8_t&>(card_.memory()[at_.live_stripes + stripe / 8]);
      const unsigned bit = 1U << stripe % 8;
      const bool has_data = std::ranges::count(stamps, 0U) != std::ssize(stamps);
      if (has_data != ((live & bit) != 0)) live ^= bit;
    }
    if (guessed == 0) return;
    doubts_.push_back(fmt::format(
        "the stamps of {} pages were rebuilt from flash, so one that was trimmed may have its old "
        "contents, and one that is damaged too may be older or zeros",
        guessed));
  }

  Card& card_;
  Image& image_;
  const Losses& losses_;
  std::vector<std::string>& doubts_;
  const ftl::Config& config_;
  const ftl::Layout& at_;
  ftl::Striping striping_;                  // of a new drive
  std::map<std::uint32_t, Copies> copies_;  // of the members whose stamps are lost
  std::uint64_t last_sequence_ = 0;
};

}  // namespace

std::string describe(const Damage& damage, const Card& card) {
  if (damage.lost_root) return "both copies of its root";
  if (damage.lost_log) return "both copies of its log";
  const ftl::Layout& at = card.layout().ftl;
  const CardAddress address = at.header + std::uint64_t{damage.lost_table_pages[0]} * kPageBytes;
  const bool is_log = card.profile().is_log();
  const std::map<CardAddress, const char*> tables{
      {at.header, "controller's header"},
      {at.blocks, is_log ? "superblock records" : "block records"},
      {at.checkpoints, is_log ? "record of tenants" : "checkpoint places"},
      {at.live_stripes, "live bits"},
      {at.stamps, is_log ? "map" : "stamps"},
      {at.slots, "buffer slots"},
      {at.buffer, "fills"}};
  return fmt::format("both copies of a page of its {}",
                     std::prev(tables.upper_bound(address))->second);
}

std::vector<std::string> salvage(Card& card, Image& image) {
  std::vector<std::string> doubts;
  if (image.damage().lost_root || image.damage().lost_log) {
    doubts.emplace_back(
        "the image's last changes may be lost, so pages may read as they were before them");
  }
  const Losses losses(card, image.damage());
  ftl::DurableHeader& header = *card.tables().header;
  if (losses.is_useless(card.layout().ftl.header, sizeof header)) header = {};
  const std::uint64_t last_sequence = card.profile().is_log()
                                          ? salvage_log(card, image, losses, doubts)
                                          : FixedSalvage(card, image, losses, doubts).run();
  header.sequence = std::max({header.sequence, last_sequence, kAgedSequence});
  return doubts;
}

}  // namespace omniflash::sim::image
