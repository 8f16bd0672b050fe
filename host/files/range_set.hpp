// A set of pages, kept as ranges.
#pragma once

#include <boost/icl/interval_set.hpp>
#include <cstdint>
#include <vector>

#include "driver/device.hpp"

namespace omniflash::files {

using PageInterval = boost::icl::right_open_interval<std::uint64_t>;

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
  boost::icl::interval_set<std::uint64_t, std::less, PageInterval> pages_;
  std::uint64_t count_ = 0;  // which the set would walk all of its ranges for
};

}  // namespace omniflash::files
