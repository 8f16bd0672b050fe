#include "host/files/range_set.hpp"

#include <algorithm>

namespace omniflash::files {

RangeSet::Map::const_iterator RangeSet::first_ending_after(std::uint64_t page) const {
  const auto next = ends_.upper_bound(page);
  return next != ends_.begin() && std::prev(next)->second > page ? std::prev(next) : next;
}

std::uint64_t RangeSet::count_in(PageRange range) const {
  const std::uint64_t end = range.first_page + range.pages;
  std::uint64_t found = 0;
  for (auto next = first_ending_after(range.first_page); next != ends_.end() && next->first < end;
       ++next) {
    found += std::min(end, next->second) - std::max(range.first_page, next->first);
  }
  return found;
}

std::vector<PageRange> RangeSet::ranges() const {
  std::vector<PageRange> all;
  all.reserve(ends_.size());
  for (const auto& [first, end] : ends_) all.push_back({first, end - first});
  return all;
}

std::uint64_t RangeSet::insert(PageRange range) {
  if (range.pages == 0) return 0;
  const std::uint64_t added = range.pages - erase(range);
  std::uint64_t end = range.first_page + range.pages;
  if (const auto after = ends_.extract(end)) end = after.mapped();
  const auto next = ends_.lower_bound(range.first_page);
  if (next != ends_.begin() && std::prev(next)->second == range.first_page) {
    std::prev(next)->second = end;
  } else {
    ends_.emplace_hint(next, range.first_page, end);
  }
  count_ += range.pages;
  return added;
}

std::uint64_t RangeSet::erase(PageRange range) {
  const std::uint64_t end = range.first_page + range.pages;
  std::uint64_t removed = 0;
  auto next = first_ending_after(range.first_page);
  while (range.pages > 0 && next != ends_.end() && next->first < end) {
    const auto [from, to] = *next;
    next = ends_.erase(next);
    if (from < range.first_page) ends_.emplace_hint(next, from, range.first_page);
    if (to > end) ends_.emplace_hint(next, end, to);
    removed += std::min(end, to) - std::max(range.first_page, from);
  }
  count_ -= removed;
  return removed;
}

PageRange RangeSet::take(std::uint64_t goal, std::uint64_t pages) {
  const auto next = first_ending_after(goal);
  const auto [from, to] = next != ends_.end() ? *next : *ends_.begin();
  const std::uint64_t first = goal >= from && goal < to ? goal : from;
  const PageRange taken{first, std::min(pages, to - first)};
  erase(taken);
  return taken;
}

}  // namespace omniflash::files
