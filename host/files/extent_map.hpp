// Where each page of one file lies on flash.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "driver/device.hpp"

namespace omniflash::files {

class ExtentMap {
 public:
  // Pages that lie together on flash, or that are all missing.
  struct Stretch {
    std::uint64_t first_page;
    std::uint64_t pages;
    std::optional<std::uint64_t> flash_page;
  };

  // By the first page in the file.
  const std::map<std::uint64_t, PageRange>& extents() const { return extents_; }
  std::uint64_t pages() const { return pages_; }
  std::uint64_t end_page() const {
    return extents_.empty() ? 0 : extents_.rbegin()->first + extents_.rbegin()->second.pages;
  }

  // The longest stretch from `page`, of at most `pages`.
  Stretch at(std::uint64_t page, std::uint64_t pages) const {
    const auto next = extents_.upper_bound(page);
    if (next != extents_.begin()) {
      const auto& [first, flash] = *std::prev(next);
      const std::uint64_t skip = page - first;
      if (skip < flash.pages) {
        return {page, std::min(pages, flash.pages - skip), flash.first_page + skip};
      }
    }
    return {page, next != extents_.end() ? std::min(pages, next->first - page) : pages, {}};
  }

  template <typename Visit>
  void for_each_stretch(std::uint64_t page, std::uint64_t pages, const Visit& visit) const {
    for (const std::uint64_t end = page + pages; page < end;) {
      const Stretch stretch = at(page, end - page);
      visit(stretch);
      page += stretch.pages;
    }
  }

  // Fills a hole.
  void insert(std::uint64_t page, PageRange flash) {
    pages_ += flash.pages;
    const auto added = extents_.emplace(page, flash).first;
    join_next(added);
    if (added != extents_.begin()) join_next(std::prev(added));
  }

  // Removes `page` and all after it.
  void cut(std::uint64_t page, std::vector<PageRange>& freed) {
    while (end_page() > page) {
      auto& [first, flash] = *extents_.rbegin();
      const std::uint64_t kept = page - std::min(page, first);
      freed.push_back({flash.first_page + kept, flash.pages - kept});
      pages_ -= flash.pages - kept;
      flash.pages = kept;
      if (kept == 0) extents_.erase(std::prev(extents_.end()));
    }
  }

 private:
  void join_next(std::map<std::uint64_t, PageRange>::iterator extent) {
    const auto next = std::next(extent);
    PageRange& flash = extent->second;
    if (next != extents_.end() && extent->first + flash.pages == next->first &&
        flash.first_page + flash.pages == next->second.first_page) {
      flash.pages += next->second.pages;
      extents_.erase(next);
    }
  }

  std::map<std::uint64_t, PageRange> extents_;
  std::uint64_t pages_ = 0;
};

}  // namespace omniflash::files
