#include "host/runtime/cache/frame_pool.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

#include "driver/base/error.hpp"

namespace omniflash::cache {
namespace {

constexpr std::uint32_t kWordBits = 64;

std::uint32_t frames_in(std::uint64_t bytes) {
  if (bytes / kPageBytes >= 1U << 30U) throw InputError("a cache must be smaller than 4 TiB");
  return bytes / kPageBytes;
}

}  // namespace

FramePool::FramePool(Clock& clock, std::uint64_t bytes)
    : frames_(frames_in(bytes)),
      free_(frames_),
      mutex_(clock.make_mutex()),
      cleaned_(clock.make_condition()),
      free_bits_(frames_ / kWordBits, ~std::uint64_t{0}) {
  free_bits_.push_back((std::uint64_t{1} << frames_ % kWordBits) - 1);
}

void FramePool::take(std::size_t count, std::vector<std::uint32_t>& taken) {
  const std::lock_guard guard(*mutex_);
  const auto granted =
      static_cast<std::uint32_t>(std::min<std::size_t>(count - taken.size(), free_));
  for (std::uint32_t left = granted; left > 0; --left) {
    while (free_bits_[cursor_] == 0) cursor_ = (cursor_ + 1) % free_bits_.size();
    std::uint64_t& word = free_bits_[cursor_];
    taken.push_back(cursor_ * kWordBits + std::countr_zero(word));
    word &= word - 1;
  }
  free_ -= granted;
  admitted_ += granted;
}

void FramePool::give_back(std::uint32_t frame) {
  const std::lock_guard guard(*mutex_);
  free_bits_[frame / kWordBits] |= std::uint64_t{1} << frame % kWordBits;
  ++free_;
}

void FramePool::begin_cleaning() {
  const std::lock_guard guard(*mutex_);
  ++cleaning_;
}

void FramePool::end_cleaning() {
  const std::lock_guard guard(*mutex_);
  --cleaning_;
  cleaned_->notify_all();
}

bool FramePool::wait_for_cleaning() {
  const std::lock_guard guard(*mutex_);
  if (free_ > 0) return true;
  if (cleaning_ == 0) return false;
  cleaned_->wait_until(*mutex_, kNever);
  return true;
}

}  // namespace omniflash::cache
