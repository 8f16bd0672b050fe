// A histogram of times that any thread adds to without a lock.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <map>

#include "driver/abi/units.hpp"

namespace omniflash::cache {

class TimeCounts {
 public:
  // A bucket is a time's three leading bits, and how many follow them.
  void add(Nanos time) {
    const unsigned shift = std::max<unsigned>(std::bit_width(time), 3) - 3;
    buckets_[4 * std::size_t{shift} + (time >> shift)].fetch_add(1, std::memory_order_relaxed);
  }

  // By the longest time of each bucket that is not empty.
  std::map<Nanos, std::uint64_t> counts() const {
    std::map<Nanos, std::uint64_t> found;
    for (std::size_t index = 0; index < buckets_.size(); ++index) {
      const std::size_t shift = std::max<std::size_t>(index / 4, 1) - 1;
      const Nanos leading = index - 4 * shift;
      if (const std::uint64_t count = buckets_[index]) found[((leading + 1) << shift) - 1] = count;
    }
    return found;
  }

 private:
  std::array<std::atomic<std::uint64_t>, 252> buckets_{};
};

}  // namespace omniflash::cache
