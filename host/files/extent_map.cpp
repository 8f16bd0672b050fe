#include "host/files/extent_map.hpp"

#include <algorithm>

namespace omniflash::files {

std::vector<ExtentMap::Extent> ExtentMap::all() const {
  std::vector<Extent> extents;
  for (const auto& [pages, shift] : shifts_) {
    extents.push_back({pages.lower(), {pages.lower() + shift, boost::icl::length(pages)}});
  }
  return extents;
}

ExtentMap::Stretch ExtentMap::at(std::uint64_t page, std::uint64_t pages) const {
  const auto next = shifts_.lower_bound({page, page + 1});
  if (next == shifts_.end()) return {page, pages, {}};
  const auto& [held, shift] = *next;
  if (page < held.lower()) return {page, std::min(pages, held.lower() - page), {}};
  return {page, std::min(pages, held.upper() - page), page + shift};
}

void ExtentMap::insert(std::uint64_t page, PageRange flash) {
  shifts_.insert({PageInterval(page, page + flash.pages), flash.first_page - page});
  pages_ += flash.pages;
}

void ExtentMap::erase(std::uint64_t page, std::uint64_t end, std::vector<PageRange>& freed) {
  if (page >= end) return;
  for_each_stretch(page, end - page, [&](const Stretch& part) {
    if (!part.flash_page) return;
    freed.push_back({*part.flash_page, part.pages});
    pages_ -= part.pages;
  });
  shifts_.erase(PageInterval(page, end));
}

}  // namespace omniflash::files
