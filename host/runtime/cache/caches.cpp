#include "host/runtime/cache/caches.hpp"

#include <fmt/core.h>

#include <cstring>
#include <mutex>

namespace omniflash::cache {
namespace {

CardBuffer take_card_memory(Device* device, std::uint64_t bytes) {
  if (bytes == 0) return {};
  CardBuffer buffer = device->memory().try_allocate(bytes);
  if (!buffer) {
    throw InputError(fmt::format("a device cache of {} bytes does not fit: the card has {} free",
                                 bytes, device->memory().free_bytes()));
  }
  return buffer;
}

CardBuffer spare_card_memory(Device* device, std::uint64_t bytes) {
  constexpr std::uint64_t kLeftForWorkBytes = std::uint64_t{96} << 20U;
  if (device == nullptr || bytes == 0) return {};
  if (device->memory().free_bytes() < bytes + kLeftForWorkBytes) return {};
  return device->memory().try_allocate(bytes);
}

}  // namespace

Frames::~Frames() {
  for (std::size_t index = 0; index < size(); ++index) caches_.give_back((*this)[index]);
}

void Frames::take(std::size_t count) {
  FramePool& pool = caches_.pool(tier_);
  if (count == 0 || pool.frames() == 0) return;
  count = std::min<std::size_t>(count, pool.frames());
  pool.take(count, numbers_);
  if (!pool.has_spare(0)) caches_.eviction_.start(tier_);
  if (size() == count) return;

  ++caches_.tally_.stalls;
  if (tier_ == Tier::kDevice) caches_.recover_fenced();
  while (size() < count &&
         (caches_.eviction_.some(tier_, count - size()) > 0 || pool.wait_for_cleaning())) {
    pool.take(count, numbers_);
  }
}

Caches::Caches(Clock& clock, Device* device, const CacheOptions& options, Eviction eviction)
    : clock_(clock),
      simulated_(clock.simulated()),
      device_(device),
      costs_(options.costs),
      eviction_(std::move(eviction)),
      pools_{FramePool(clock, options.host_bytes),
             FramePool(clock, device != nullptr ? options.device_bytes : 0)},
      card_(take_card_memory(device, std::uint64_t{pool(Tier::kDevice).frames()} * kPageBytes)),
      beside_card_(spare_card_memory(options.host_beside_card ? device : nullptr,
                                     std::uint64_t{pool(Tier::kHost).frames()} * kPageBytes)),
      host_(beside_card_ ? 0 : pool(Tier::kHost).frames()),
      host_frames_(beside_card_ ? beside_card_.bytes().data() : host_.data()),
      card_reads_(clock) {}

Device& Caches::device() const {
  if (device_ == nullptr) throw Error("this drive has no card");
  return *device_;
}

// Memory that is free costs no eviction, so it is used first, on whichever side it is. The other
// cache's reserve is left alone, or every eviction there would be refilled at once by pages that do
// not belong there. Only a write that would stall takes it, and a small one never so far that the
// host must evict: its page would cross the link twice.
Tier Caches::choose(Tier wanted, std::uint64_t pages, bool writing) {
  const Tier other = wanted == Tier::kHost ? Tier::kDevice : Tier::kHost;
  if (pool(wanted).frames() == 0) return other;
  if (pool(wanted).has_spare(pages)) return wanted;
  const bool would_stall = writing && pool(wanted).free_frames() < pages;
  const std::uint32_t reserve = !would_stall           ? pool(other).high_mark()
                                : other == Tier::kHost ? pool(other).low_mark() + 1
                                                       : 0;
  if (pool(other).free_frames() < pages + reserve) return wanted;
  if (writing) tally_.switched_writes += pages;
  if (would_stall || (writing && wanted == Tier::kHost)) eviction_.start(wanted);
  return other;
}

int Caches::share_host_frames() {
  const FramePool& frames = pool(Tier::kHost);
  if (!shared_ && !beside_card_ && frames.free_frames() == frames.frames()) {
    shared_ = SharedFrames::make(frames.frames());
    if (!shared_) return -1;
    host_frames_ = shared_->data();
    host_ = HostPages(0);
  }
  return shared_ ? shared_->descriptor() : -1;
}

void Caches::give_back(Frame frame) {
  if (frame.tier == Tier::kStorage) return;
  if (frame.tier == Tier::kHost) before_change(host_address(frame));
  if (frame.tier == Tier::kDevice && device_->memory().fenced({card_address(frame), kPageBytes})) {
    const std::lock_guard guard(card_reads_.mutex());
    fenced_.push_back(frame);
    return;
  }
  pool(frame.tier).give_back(frame.number);
}

void Caches::recover_fenced() {
  std::vector<Frame> frames;
  {
    const std::lock_guard guard(card_reads_.mutex());
    frames.swap(fenced_);
  }
  for (const Frame frame : frames) give_back(frame);
}

void Caches::claim_card(Claim& claim, Pages pages) {
  const std::lock_guard guard(card_reads_.mutex());
  claim.acquire(pages, LockMode::kExclusive);
}

void Caches::read_card(CardAddress address, std::span<std::byte> target) {
  Claim claim(card_reads_);
  claim_card(claim, pages_of(address, target.size()));
  Transport& transport = device().transport();
  transport.from_device(address, target.size());
  std::memcpy(target.data(), &transport.memory()[address], target.size());
  charge_copy(target.size());
}

void Caches::write_card(CardAddress address, std::span<const std::byte> source) {
  Transport& transport = device().transport();
  std::memcpy(&transport.memory()[address], source.data(), source.size());
  charge_copy(source.size());
  transport.to_device(address, source.size());
}

void Caches::release() {
  host_ = HostPages(0);
  shared_.reset();
  beside_card_ = {};
  card_ = {};
}

}  // namespace omniflash::cache
