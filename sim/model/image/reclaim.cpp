#include "sim/model/image/reclaim.hpp"

#include <algorithm>
#include <unordered_set>

#include "hls/ftl/stamps.hpp"
#include "sim/model/image/format.hpp"
#include "sim/model/image/spares.hpp"

namespace omniflash::sim::image {
namespace {

// Shorter runs of pages that were only overwritten are left to GC, or the file would splinter.
constexpr std::uint32_t kLeastOverwrittenPages = 16;

enum class Use : std::uint8_t { kNeeded, kMayBeNeeded, kOverwritten, kTrimmed };

// The reverse map only says where to look. A page goes on the word of the durable records.
class Reviewer {
 public:
  Reviewer(Card& card, Image& image)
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

  void review(std::uint32_t block) {
    Fill fill = image_.fill(block);
    if (fill.reviewed == Fill::kNeverUsed) return;
    const std::uint64_t first = std::uint64_t{block} * pages_;
    const std::span owners(
        reinterpret_cast<const std::uint32_t*>(&card_.memory()[card_.layout().ftl.owners]) + first,
        pages_);
    const auto mark = static_cast<std::uint16_t>(1 + pages_ - std::ranges::count(owners, 0U));
    if (fill.reviewed == mark) return;

    std::vector<Use> uses(pages_, Use::kTrimmed);
    for (std::uint32_t offset = 0; offset < fill.pages; ++offset) {
      uses[offset] = owners[offset] != 0 ? Use::kNeeded : use_of(first + offset);
    }
    const auto is_free = [](Use use) { return use >= Use::kOverwritten; };
    for (auto end = uses.begin(); end != uses.end();) {
      const auto start = std::find_if(end, uses.end(), is_free);
      end = std::find_if_not(start, uses.end(), is_free);
      const auto pages = static_cast<std::uint32_t>(end - start);
      if (pages < std::min(kLeastOverwrittenPages, pages_) &&
          std::count(start, end, Use::kTrimmed) == 0)
        continue;
      runs_.push_back({first + (start - uses.begin()), pages});
    }
    fill.reviewed = std::ranges::count(uses, Use::kMayBeNeeded) == 0 ? mark : Fill::kChanged;
    image_.set_fill(block, fill);
  }

  std::span<const Image::Run> runs() const { return runs_; }

 private:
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
  std::vector<Image::Run> runs_;
};

}  // namespace

void reclaim(Card& card, Image& image) {
  // In the log layout, a trimmed page still counts in the parity of its stripe.
  if (card.profile().is_log()) return;
  Reviewer reviewer(card, image);
  for (std::uint32_t block = 0; block < ftl::block_count(card.config()); ++block) {
    reviewer.review(block);
  }
  if (!reviewer.runs().empty()) image.give_back(reviewer.runs());
}

}  // namespace omniflash::sim::image
