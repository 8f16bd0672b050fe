// A set of pages, kept as ranges.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "driver/device.hpp"

namespace omniflash::files {

class RangeSet {
 public:
  std::uint64_t count() const { return count_; }
  std::uint64_t count_in(PageRange range) const;
  std::vector<PageRange> ranges() const;

  // Both return how many pages they added or removed.
  std::uint64_t insert(PageRange range);
  std::uint64_t erase(PageRange range);
  // Removes up to `pages` pages that lie together: from `goal` if it is in the set, or else from
  // the next range, wrapping around. The set must not be empty.
  PageRange take(std::uint64_t goal, std::uint64_t pages);

 private:
  using Map = std::map<std::uint64_t, std::uint64_t>;  // from the first page to the end
  Map::const_iterator first_ending_after(std::uint64_t page) const;

  Map ends_;
  std::uint64_t count_ = 0;
};

}  // namespace omniflash::files
