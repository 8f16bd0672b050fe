// How many records each of the FTL's large RAMs needs for a drive, and how many a card's build has.
#pragma once

#include "driver/abi/memory.hpp"
#include "hls/ftl/tables.hpp"

namespace omniflash {
namespace ftl {

struct Sizes {
  std::uint32_t blocks;
  std::uint32_t slots;      // and as many stripes can be in the buffer
  std::uint32_t buckets;    // of the buffer's index: a power of two
  std::uint32_t positions;  // of those stripes' data
  std::uint32_t tasks;      // and as many stripes can be open
  std::uint32_t lines;      // of the open stripes' map, and as many of their stamps
};

constexpr std::uint32_t kMaxTasks = 4096;
constexpr std::uint32_t kMaxSlots = 1U << 22U;

// A card's build holds the profile `card`, with or without its parity and with blocks of 64 pages.
constexpr Sizes kBuilt{16384, 16384, 32768, 16384 * 7, kMaxTasks, kMaxTasks};

// The most lines that a stripe's entries in the map can touch.
constexpr std::uint32_t lines_per_stripe(std::uint32_t width) {
  const bool is_aligned = (width & (width - 1)) == 0;
  return (width + (is_aligned ? 1 : 2) * (kLineWords - 1)) / kLineWords;
}

inline Sizes sizes_for(const Config& config) {
  const Striping striping(config);
  const std::uint32_t with_scratch = striping.by_width.split(kScratchPages).quotient;
  const auto most = static_cast<std::uint32_t>(divide(kMaxTasks, lines_per_stripe(striping.width)));
  const std::uint32_t tasks = with_scratch < most ? with_scratch : most;
  const std::uint32_t slots = config.buffer_pages;
  const std::uint32_t buckets = 1U << (32 - __builtin_clz(slots));
  return {block_count(config),   slots, buckets,
          slots * striping.data, tasks, tasks * lines_per_stripe(striping.width)};
}

}  // namespace ftl
}  // namespace omniflash
