// Where each page of one file lies on flash.
#pragma once

#include <boost/icl/interval_map.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "host/files/range_set.hpp"

namespace omniflash::files {

class ExtentMap {
 public:
  struct Extent {
    std::uint64_t first_page;
    PageRange flash;
  };
  // Pages that lie together on flash, or that are all missing.
  struct Stretch {
    std::uint64_t first_page;
    std::uint64_t pages;
    std::optional<std::uint64_t> flash_page;
  };

  std::vector<Extent> all() const;
  std::uint64_t pages() const { return pages_; }
  std::uint64_t end_page() const { return shifts_.empty() ? 0 : shifts_.rbegin()->first.upper(); }
  // The longest stretch from `page`, of at most `pages`.
  Stretch at(std::uint64_t page, std::uint64_t pages) const;

  template <typename Visit>
  void for_each_stretch(std::uint64_t page, std::uint64_t pages, const Visit& visit) const {
    for (const std::uint64_t end = page + pages; page < end;) {
      const Stretch stretch = at(page, end - page);
      visit(stretch);
      page += stretch.pages;
    }
  }

  // Fills a hole.
  void insert(std::uint64_t page, PageRange flash);
  // Makes a hole from `page` to `end`, and appends the flash that it held.
  void erase(std::uint64_t page, std::uint64_t end, std::vector<PageRange>& freed);

 private:
  // What to add to a page of the file, modulo 2^64. Neighbours with one shift join by themselves.
  boost::icl::interval_map<std::uint64_t, std::uint64_t, boost::icl::partial_enricher, std::less,
                           boost::icl::inplace_plus, boost::icl::inter_section, PageInterval>
      shifts_;
  std::uint64_t pages_ = 0;
};

}  // namespace omniflash::files
