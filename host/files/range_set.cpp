#include "host/files/range_set.hpp"

#include <algorithm>

namespace omniflash::files {
namespace {

PageInterval interval_of(PageRange range) {
  return {range.first_page, range.first_page + range.pages};
}

}  // namespace

std::uint64_t RangeSet::count_in(PageRange range) const {
  if (range.pages == 0) return 0;
  std::uint64_t found = 0;
  for (auto [next, end] = pages_.equal_range(interval_of(range)); next != end; ++next) {
    found += boost::icl::length(*next & interval_of(range));
  }
  return found;
}

std::vector<PageRange> RangeSet::ranges() const {
  std::vector<PageRange> all;
  for (const PageInterval& held : pages_) all.push_back({held.lower(), boost::icl::length(held)});
  return all;
}

std::uint64_t RangeSet::insert(PageRange range) {
  const std::uint64_t added = range.pages - count_in(range);
  pages_.add(interval_of(range));
  count_ += added;
  return added;
}

std::uint64_t RangeSet::erase(PageRange range) {
  const std::uint64_t removed = count_in(range);
  pages_.subtract(interval_of(range));
  count_ -= removed;
  return removed;
}

PageRange RangeSet::take(std::uint64_t goal, std::uint64_t pages) {
  const auto next = pages_.lower_bound({goal, goal + 1});
  const PageInterval held = next != pages_.end() ? *next : *pages_.begin();
  const std::uint64_t first = boost::icl::contains(held, goal) ? goal : held.lower();
  const PageRange taken{first, std::min(pages, held.upper() - first)};
  erase(taken);
  return taken;
}

}  // namespace omniflash::files
