// The memory of the two caches: which one a page should enter, its frames, and copies in and out.
// Thread-safe.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "driver/device.hpp"
#include "host/files/host_pages.hpp"
#include "host/runtime/cache/frame_pool.hpp"
#include "host/runtime/cache/options.hpp"
#include "host/runtime/cache/shared_frames.hpp"

namespace omniflash::cache {

// The most pages that one step of any request handles.
constexpr std::uint64_t kBatchPages = 256;

// As in CacheStats.
struct Tally {
  std::atomic<std::uint64_t> host_hits, device_hits, misses, prefetched, promoted, evicted,
      written_back, switched_writes, stalls;
};

class Caches;

// Frames that no page owns yet. They go back unless they are kept.
class Frames {
 public:
  Frames(Caches& caches, Tier tier) : caches_(caches), tier_(tier) {}
  Frames(const Frames&) = delete;
  Frames& operator=(const Frames&) = delete;
  ~Frames();

  // Evicts if it must. It gets fewer than `count` only if the rest of the cache is locked.
  void take(std::size_t count);
  std::size_t size() const { return numbers_.size(); }
  Frame operator[](std::size_t index) const { return {tier_, numbers_[index]}; }
  void keep() { numbers_.clear(); }

 private:
  Caches& caches_;
  Tier tier_;
  std::vector<std::uint32_t> numbers_;
};

class Caches {
 public:
  // How to get frames back.
  struct Eviction {
    std::function<void(Tier)> start;                     // in the background
    std::function<std::size_t(Tier, std::size_t)> some;  // now; returns how many
  };

  Caches(Clock& clock, Device* device, const CacheOptions& options, Eviction eviction);

  FramePool& pool(Tier tier) { return pools_[side(tier)]; }
  Tally& tally() { return tally_; }
  Device* card() const { return device_; }
  // Throws if there is no card.
  Device& device() const;

  // A request this large would push everything else out, so what it misses stays uncached.
  bool streams(std::uint64_t pages) const {
    return 2 * pages > std::uint64_t{pools_[0].frames()} + pools_[1].frames();
  }
  // Where `pages` pages go that would best be in `wanted`.
  Tier choose(Tier wanted, std::uint64_t pages, bool writing);
  void give_back(Frame frame);

  std::byte* host_address(Frame frame) const {
    return host_frames_ + std::size_t{frame.number} * kPageBytes;
  }
  // As FileSystem::share_host_cache.
  int share_host_frames();
  const SharedFrames* shared_frames() const { return shared_.get(); }
  // Comes before a frame of the host cache is written, if a page owns it.
  void before_change(const std::byte* in_host_cache) const {
    if (shared_) shared_->before_change((in_host_cache - host_frames_) / kPageBytes);
  }
  // Whether the host cache lies in the host's copy of card memory, and if so where some of it does.
  bool host_is_beside_card() const { return static_cast<bool>(beside_card_); }
  CardAddress card_address(const std::byte* in_host_cache) const {
    return beside_card_.address() + (in_host_cache - host_frames_);
  }
  CardAddress card_address(Frame frame) const {
    return card_.address() + std::uint64_t{frame.number} * kPageBytes;
  }
  // Only these bytes cross the link. The first reads the device cache.
  void read_card(CardAddress address, std::span<std::byte> target);
  void write_card(CardAddress address, std::span<const std::byte> source);
  // The host has one copy of card memory, so two reads of one frame take turns.
  RangeLock& card_reads() { return card_reads_; }
  void claim_card(Claim& claim, Pages pages);
  void charge_copy(std::uint64_t bytes, Nanos besides = 0) {
    if (simulated_) clock_.charge(besides + static_cast<Nanos>(bytes / costs_.copy_bytes_per_ns));
  }
  void charge_request(std::uint64_t copied_bytes) { charge_copy(copied_bytes, costs_.request_ns); }

  // Gives up the memory. Only tally and pool may be used afterwards.
  void release();

 private:
  friend class Frames;
  void recover_fenced();

  Clock& clock_;
  bool simulated_;
  Device* device_;
  CacheCosts costs_;
  Eviction eviction_;
  std::array<FramePool, 2> pools_;
  CardBuffer card_;
  CardBuffer beside_card_;  // one of these three holds the host cache
  std::unique_ptr<SharedFrames> shared_;
  HostPages host_;
  std::byte* host_frames_;
  // Its mutex also guards `fenced_`: frames that a timed-out command may still touch.
  RangeLock card_reads_;
  std::vector<Frame> fenced_;
  Tally tally_{};
};

}  // namespace omniflash::cache
