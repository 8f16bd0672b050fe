#include "driver/card_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "driver/base/error.hpp"

namespace omniflash {
namespace {

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

// What a buffer of `bytes` really takes.
constexpr std::size_t footprint(std::size_t bytes) {
  return round_up(std::max<std::size_t>(bytes, 1), kBeatBytes);
}

}  // namespace

CardBuffer::CardBuffer(CardBuffer&& other) noexcept
    : owner_(std::exchange(other.owner_, nullptr)), range_(std::exchange(other.range_, {})) {}

CardBuffer& CardBuffer::operator=(CardBuffer&& other) noexcept {
  CardBuffer taken(std::move(other));
  std::swap(owner_, taken.owner_);
  std::swap(range_, taken.range_);
  return *this;
}

CardBuffer::~CardBuffer() {
  if (owner_ != nullptr) owner_->release({range_.address, footprint(range_.bytes)});
}

std::span<std::byte> CardBuffer::bytes() const {
  if (owner_ == nullptr) return {};
  return owner_->transport_.memory().subspan(range_.address, range_.bytes);
}

void CardBuffer::to_device(std::size_t offset, std::size_t count) const {
  if (count != 0) owner_->transport_.to_device(range_.address + offset, count);
}

void CardBuffer::from_device(std::size_t offset, std::size_t count) const {
  if (count != 0) owner_->transport_.from_device(range_.address + offset, count);
}

CardMemory::CardMemory(Transport& transport, Clock& clock, Nanos patience_ns)
    : transport_(transport),
      clock_(clock),
      patience_ns_(patience_ns),
      mutex_(clock.make_mutex()),
      freed_(clock.make_condition()) {
  free_.emplace(0, transport.memory().size() / kBeatBytes * kBeatBytes);
}

CardBuffer CardMemory::allocate(std::size_t bytes) {
  for (const std::lock_guard lock(*mutex_); bytes <= transport_.memory().size();) {
    if (CardBuffer buffer = take(bytes)) return buffer;
    const Nanos deadline = deadline_after(clock_, patience_ns_);
    freed_->wait_until(*mutex_, deadline);
    if (clock_.now() >= deadline) break;
  }
  throw Error(fmt::format(
      "card memory is full: {} bytes are wanted and {} are free; use a smaller device cache", bytes,
      free_bytes()));
}

CardBuffer CardMemory::try_allocate(std::size_t bytes) {
  if (bytes > transport_.memory().size()) return {};
  const std::lock_guard lock(*mutex_);
  return take(bytes);
}

CardBuffer CardMemory::take(std::size_t bytes) {
  const std::size_t needed = footprint(bytes);
  const std::size_t alignment = bytes >= kPageBytes ? kPageBytes : kBeatBytes;
  for (auto hole = free_.begin(); hole != free_.end(); ++hole) {
    const CardAddress start = round_up(hole->first, alignment);
    const CardAddress end = hole->first + hole->second;
    if (start + needed > end) continue;
    hole->second = start - hole->first;
    if (hole->second == 0) free_.erase(hole);
    if (start + needed < end) free_.emplace(start + needed, end - start - needed);
    return {this, {start, bytes}};
  }
  return {};
}

std::size_t CardMemory::free_bytes() const {
  const std::lock_guard lock(*mutex_);
  std::size_t total = 0;
  for (const auto& [address, bytes] : free_) total += bytes;
  return total;
}

void CardMemory::fence(std::span<const CardRange> ranges) {
  const std::lock_guard lock(*mutex_);
  fences_.insert(fences_.end(), ranges.begin(), ranges.end());
}

void CardMemory::lift_fence(std::span<const CardRange> ranges) {
  const std::lock_guard lock(*mutex_);
  for (const CardRange& range : ranges) {
    const auto found = std::ranges::find(fences_, range);
    if (found != fences_.end()) fences_.erase(found);
  }
  std::erase_if(held_back_, [&](const CardRange& range) {
    if (touches_fence(range)) return false;
    make_free(range);
    return true;
  });
}

bool CardMemory::fenced(CardRange range) const {
  const std::lock_guard lock(*mutex_);
  return touches_fence(range);
}

void CardMemory::release(CardRange range) {
  const std::lock_guard lock(*mutex_);
  if (touches_fence(range)) {
    held_back_.push_back(range);
  } else {
    make_free(range);
  }
}

void CardMemory::make_free(CardRange range) {
  freed_->notify_all();
  auto next = free_.lower_bound(range.address);
  if (next != free_.end() && next->first == range.address + range.bytes) {
    range.bytes += next->second;
    next = free_.erase(next);
  }
  if (next != free_.begin()) {
    auto& [address, bytes] = *std::prev(next);
    if (address + bytes == range.address) {
      bytes += range.bytes;
      return;
    }
  }
  free_.emplace_hint(next, range.address, range.bytes);
}

bool CardMemory::touches_fence(CardRange range) const {
  return std::ranges::any_of(fences_, [&](const CardRange& fence) {
    return fence.address < range.address + range.bytes &&
           range.address < fence.address + fence.bytes;
  });
}

}  // namespace omniflash
