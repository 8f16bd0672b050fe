// The free frames of one cache, as a bitmap. Thread-safe.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "driver/base/clock.hpp"
#include "host/runtime/cache/omni_index.hpp"

namespace omniflash::cache {

class FramePool {
 public:
  FramePool(Clock& clock, std::uint64_t bytes);

  std::uint32_t frames() const { return frames_; }
  std::uint32_t free_frames() const { return free_.load(std::memory_order_relaxed); }
  Tick now() const { return admitted_.load(std::memory_order_relaxed); }

  // Eviction starts when a twentieth is free, and goes on until a tenth is.
  std::uint32_t low_mark() const { return frames_ / 20; }
  std::uint32_t high_mark() const {
    return std::min(frames_, std::max(frames_ / 10, low_mark() + 1));
  }
  std::uint32_t shortfall() const { return high_mark() - std::min(high_mark(), free_frames()); }
  // Whether `count` more frames can be taken without starting it.
  bool has_spare(std::uint64_t count) const { return free_frames() > low_mark() + count; }

  // Appends free frames until `taken` has `count`, or none is left. It sweeps the memory in order,
  // so that frames taken together tend to lie together.
  void take(std::size_t count, std::vector<std::uint32_t>& taken);
  void give_back(std::uint32_t frame);

  // Brackets the write-back of pages that are about to be evicted.
  void begin_cleaning();
  void end_cleaning();
  // Waits until a frame is free or one such write-back ends. False if there was nothing to wait
  // for.
  bool wait_for_cleaning();

 private:
  std::uint32_t frames_;
  std::atomic<std::uint32_t> free_;
  std::atomic<Tick> admitted_ = 0;
  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> cleaned_;
  std::vector<std::uint64_t> free_bits_;
  std::size_t cursor_ = 0;
  unsigned cleaning_ = 0;
};

}  // namespace omniflash::cache
