#include "sim/model/image/reclaim.hpp"

#include <algorithm>
#include <unordered_set>

#include "hls/ftl/log/log_state.hpp"
#include "hls/ftl/stamps.hpp"
#include "sim/model/image/format.hpp"
#include "sim/model/image/spares.hpp"
#include "sim/model/log/tables.hpp"

namespace omniflash::sim::image {
namespace {

// Shorter runs of pages that were only overwritten are left to GC, or the file would splinter.
constexpr std::uint32_t kLeastOverwrittenPages = 16;

enum class Use : std::uint8_t { kNeeded, kMayBeNeeded, kOverwritten, kTrimmed };

using Runs = std::vector<Image::Run>;

// Adds the runs of a block that can go, and returns whether every page's fate is known.
bool add_free_runs(std::uint64_t first, std::span<const Use> uses, Runs& runs) {
  const auto is_free = [](Use use) { return use >= Use::kOverwritten; };
  for (auto end = uses.begin(); end != uses.end();) {
    const auto start = std::find_if(end, uses.end(), is_free);
    end = std::find_if_not(start, uses.end(), is_free);
    const auto pages = static_cast<std::uint32_t>(end - start);
    if (pages >= std::min<std::size_t>(kLeastOverwrittenPages, uses.size()) ||
        std::count(start, end, Use::kTrimmed) != 0) {
      runs.push_back({first + (start - uses.begin()), pages});
    }
  }
  return std::ranges::count(uses, Use::kMayBeNeeded) == 0;
}

// In both layouts the reverse map only says where to look. A page goes on the word of the durable
// records.
class FixedReviewer {
 public:
  FixedReviewer(Card& card, Image& image)
      : card_(card),
        image_(image),
        striping_(card.config()),
        pages_(card.config().pages_per_block) {
    const std::uint32_t slots = card.config().buffer_pages;
    card.audit(card.layout().ftl.slots, slots * sizeof(ftl::BufferSlot));
    for (const ftl::BufferSlot& slot : std::span(card.tables().slots, slots)) {
      if (slot.sequence != 0) buffered_stripes_.insert(raw(slot.page) / striping_.data);
    }
  }

  Runs review_all() {
    for (std::uint32_t block = 0; block < ftl::block_count(card_.config()); ++block) review(block);
    return std::move(runs_);
  }

 private:
  void review(std::uint32_t block) {
    Fill fill = image_.fill(block);
    if (fill.reviewed == Fill::kNeverUsed) return;
    const std::uint64_t first = std::uint64_t{block} * pages_;
    const std::span owners(card_.tables().owners + first, pages_);
    const auto mark = static_cast<std::uint16_t>(1 + pages_ - std::ranges::count(owners, 0U));
    if (fill.reviewed == mark) return;

    std::vector<Use> uses(pages_, Use::kTrimmed);
    for (std::uint32_t offset = 0; offset < fill.pages; ++offset) {
      uses[offset] = owners[offset] != 0 ? Use::kNeeded : use_of(first + offset);
    }
    fill.reviewed = add_free_runs(first, uses, runs_) ? mark : Fill::kChanged;
    image_.set_fill(block, fill);
  }

  Use use_of(std::uint64_t page) const {
    Spare spare;
    image_.read(page, nullptr, spare);
    if (spare.kind == PageKind::kErased) return Use::kOverwritten;  // and given back before
    const std::optional<std::uint32_t> member = member_named(striping_, spare);
    if (!member) return Use::kNeeded;
    card_.audit(card_.layout().ftl.stamps + std::uint64_t{*member} * 4, 4);
    const std::uint32_t stamp = card_.tables().stamps[*member];
    // A flush programs its pages before it stamps them, and recovery may prefer the original of a
    // page that GC has copied.
    const auto age = static_cast<std::int32_t>(stamp - ftl::stamp_of(spare.sequence));
    if (buffered_stripes_.contains(*member / striping_.width) || (stamp != 0 && age <= 0)) {
      return Use::kMayBeNeeded;
    }
    return stamp == 0 ? Use::kTrimmed : Use::kOverwritten;
  }

  Card& card_;
  Image& image_;
  ftl::Striping striping_;
  std::uint32_t pages_;
  std::unordered_set<std::uint32_t> buffered_stripes_;
  Runs runs_;
};

// A stale page still counts in parity, so a column of a stripe goes whole or not at all.
class LogReviewer {
 public:
  LogReviewer(Card& card, Image& image, const ftl::Ftl* running)
      : card_(card),
        image_(image),
        running_(static_cast<const ftl::log::Log*>(running)),
        tables_(card),
        geometry_(tables_.geometry),
        pages_(card.config().pages_per_block) {}

  Runs review_all() {
    for (std::uint32_t number = 0; number < geometry_.superblocks; ++number) {
      if (!is_busy(number)) review(number);
    }
    return std::move(runs_);
  }

 private:
  // Reads that are under way may be of pages that have since gone stale, and so may GC's next ones.
  bool is_busy(std::uint32_t number) const {
    if (running_ == nullptr) return false;
    const ftl::log::Superblock& superblock = running_->superblocks[number];
    return superblock.readers != 0 || superblock.writing != 0 ||
           superblock.use == ftl::log::Use::kVictim;
  }

  void review(std::uint32_t number) {
    std::vector<std::uint32_t> blocks;
    for (std::uint32_t member = 0; member < geometry_.width; ++member) {
      const std::uint32_t block = tables_.store_block(number, member);
      if (image_.fill(block).reviewed != Fill::kNeverUsed) blocks.push_back(block);
    }
    if (blocks.empty()) return;
    std::vector<Use> uses(pages_, Use::kTrimmed);
    for (std::uint32_t member = 0; member < geometry_.width; ++member) {
      for (std::uint32_t offset = 0; offset < pages_; ++offset) {
        const bool is_valid =
            tables_.owners[ftl::raw(tables_.unit_in(number, member, offset))] != 0;
        if (is_valid) uses[offset] = Use::kNeeded;
      }
    }
    const auto mark = static_cast<std::uint16_t>(1 + std::ranges::count(uses, Use::kNeeded));
    std::erase_if(blocks, [&](std::uint32_t block) { return image_.fill(block).reviewed == mark; });
    if (blocks.empty()) return;

    for (std::uint32_t offset = 0; offset < pages_; ++offset) {
      if (uses[offset] != Use::kNeeded) uses[offset] = use_of_column(number, offset);
    }
    for (const std::uint32_t block : blocks) {
      const bool is_known = add_free_runs(std::uint64_t{block} * pages_, uses, runs_);
      image_.set_fill(block, {image_.fill(block).pages, is_known ? mark : Fill::kChanged});
    }
  }

  Use use_of_column(std::uint32_t number, std::uint32_t offset) const {
    std::optional<Use> use;
    for (std::uint32_t member = 0; member < geometry_.width; ++member) {
      const ftl::log::Unit unit = tables_.unit_in(number, member, offset);
      Spare spare;
      image_.read(tables_.store_page(unit), nullptr, spare);
      if (spare.kind != PageKind::kData || spare.logical >= tables_.map.size()) continue;
      card_.audit(ftl::log::entry_address(card_.layout().ftl, ftl::LogicalPage(spare.logical)), 4);
      const ftl::log::Location where = tables_.look_up(spare.logical);
      // The entry that names a new stripe's unit may still be on its way.
      if (where == on_flash(unit) || (running_ != nullptr && is_in_slot(where))) {
        return Use::kMayBeNeeded;
      }
      if (use != Use::kTrimmed)
        use = where == ftl::log::kNowhere ? Use::kTrimmed : Use::kOverwritten;
    }
    return use.value_or(Use::kTrimmed);
  }

  Card& card_;
  Image& image_;
  const ftl::log::Log* running_;
  LogTables tables_;
  const ftl::log::Geometry& geometry_;
  std::uint32_t pages_;
  Runs runs_;
};

}  // namespace

void reclaim(Card& card, Image& image, const ftl::Ftl* running) {
  Runs runs = card.profile().is_log() ? LogReviewer(card, image, running).review_all()
                                      : FixedReviewer(card, image).review_all();
  std::ranges::sort(runs, {}, &Image::Run::first);
  if (!runs.empty()) image.give_back(runs);
}

}  // namespace omniflash::sim::image
