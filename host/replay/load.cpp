#include "host/replay/load.hpp"

#include <algorithm>
#include <random>
#include <unordered_set>

#include "driver/base/assert.hpp"

namespace omniflash {

std::vector<std::uint32_t> pages_written_before(const Load& load, std::uint32_t capacity_pages,
                                                std::uint32_t count, std::uint64_t seed) {
  OMNIFLASH_ASSERT(count <= capacity_pages);
  std::vector<std::uint32_t> newest_first;
  std::unordered_set<std::uint32_t> seen;
  const auto take = [&](std::uint32_t page) {
    if (newest_first.size() < count && seen.insert(page).second) newest_first.push_back(page);
    return newest_first.size() < count;
  };
  load.recall_writes(take);
  for (std::mt19937_64 random(seed); take(random() % capacity_pages);) {
  }
  std::ranges::reverse(newest_first);
  return newest_first;
}

}  // namespace omniflash
