#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "host/runtime/cache/cached_file.hpp"
#include "host/runtime/cache/transfer.hpp"

namespace omniflash::cache {

std::size_t CachedFile::read(ReadAhead& streams, std::uint64_t offset, std::span<std::byte> data) {
  if (data.empty() || offset >= kMaxFileBytes) return 0;
  std::unique_lock lock(lock_.mutex());
  const ReadAhead::Advice advice = streams.note(offset, data.size());
  const Pages pages = pages_of(offset, data.size());
  std::array<std::byte*, kQuickPages> frames;
  const bool hit = offset + data.size() <= size_ && lock_.is_free(pages, LockMode::kShared) &&
                   all_on_host(pages, frames);
  if (hit) {
    in_steps(offset, data.size(), 1, [&](std::uint64_t at, std::size_t bytes, std::size_t done) {
      std::memmove(&data[done], frames[at / kPageBytes - pages.first] + at % kPageBytes, bytes);
    });
    host_hits_ += pages.count();
  }
  lock.unlock();
  if (advice.fetch.count() > 0) start_prefetch(advice.fetch);
  if (!hit) return read_slowly(offset, data, advice.sequential);
  context_.caches.charge_request(data.size());
  return data.size();
}

// No write is under way, so each that changes these pages will raise a version that is listed here.
std::uint64_t CachedFile::find_shared(ReadAhead& streams, std::uint64_t offset, std::uint64_t bytes,
                                      std::span<SharedPage> found) {
  const SharedFrames* shared = context_.caches.shared_frames();
  std::unique_lock lock(lock_.mutex());
  if (shared == nullptr || offset >= size_) return 0;
  if (!lock_.is_free(pages_of(offset, std::min(bytes, kMaxFileBytes)), LockMode::kShared)) return 0;
  bytes = std::min(bytes, size_ - offset);
  const Pages pages = pages_of(offset, bytes);
  if (pages.count() > found.size()) return 0;
  const Tick now = context_.caches.pool(Tier::kHost).now();
  for (std::uint64_t page = pages.first; page < pages.end; ++page) {
    const Frame frame = index_.use(page, Tier::kHost, now);
    if (frame.tier != Tier::kHost) return 0;
    found[page - pages.first] = shared->find(frame.number);
  }
  used_ = true;
  host_hits_ += pages.count();
  const ReadAhead::Advice advice = streams.note(offset, bytes);
  lock.unlock();
  if (advice.fetch.count() > 0) start_prefetch(advice.fetch);
  return bytes;
}

// With the mutex held.
bool CachedFile::all_on_host(Pages pages, std::span<std::byte*> addresses) {
  if (pages.count() > addresses.size()) return false;
  const Tick now = context_.caches.pool(Tier::kHost).now();
  for (std::uint64_t page = pages.first; page < pages.end; ++page) {
    const Frame frame = index_.use(page, Tier::kHost, now);
    if (frame.tier != Tier::kHost) return false;
    addresses[page - pages.first] = context_.caches.host_address(frame);
  }
  used_ = true;
  return true;
}

// With the mutex held.
CachedFile::Hits CachedFile::note_use(Pages pages) {
  Caches& caches = context_.caches;
  const OmniIndex::Uses uses =
      index_.use(pages, {caches.pool(Tier::kHost).now(), caches.pool(Tier::kDevice).now()});
  const auto [on_host, on_device] = uses.pages;
  const Hits hits{on_device, pages.count() - on_host - on_device, uses.in_demand};
  used_ = true;
  host_hits_ += on_host;
  caches.tally().device_hits += hits.device;
  caches.tally().misses += hits.missed;
  return hits;
}

std::size_t CachedFile::read_slowly(std::uint64_t offset, std::span<std::byte> data,
                                    bool sequential) {
  const CloseBarrier::Entry entry(context_.barrier);
  Caches& caches = context_.caches;
  const Nanos began = context_.clock.now();
  caches.charge_request(0);
  const auto available = [&] { return std::min(data.size(), size_ - std::min(offset, size())); };
  const Pages asked = pages_of(offset, data.size());

  Claim claim(lock_);
  std::unique_lock lock(lock_.mutex());
  const Pages present = pages_of(offset, available());
  const Hits hits = note_use(present);
  const bool admit = !caches.streams(present.count());
  const bool promote = admit && hits.in_demand && caches.pool(Tier::kHost).frames() > 0 &&
                       lock_.is_free(asked, LockMode::kExclusive);
  const bool fill = admit && hits.missed > 0;
  claim.acquire(asked, promote ? LockMode::kExclusive
                       : fill  ? LockMode::kUpdate
                               : LockMode::kShared);
  const std::size_t total = available();
  lock.unlock();

  const Tier wanted = nearest_tier(offset, total, sequential);
  in_steps(offset, total, kBatchPages, [&](std::uint64_t at, std::size_t bytes, std::size_t done) {
    const Pages pages = pages_of(at, bytes);
    if (promote) caches.tally().promoted += bring(pages_in(Tier::kDevice, pages), Tier::kHost);
    if (fill) {
      const std::vector<std::uint64_t> missing = pages_in(Tier::kStorage, pages);
      bring(missing, caches.choose(wanted, missing.size(), false));
    }
    gather(pieces(at, bytes), &data[done]);
  });
  if (hits.device + hits.missed > 0) context_.read_times.add(context_.clock.now() - began);
  return total;
}

void CachedFile::start_prefetch(Pages pages) {
  if (pages.first >= pages_for(size_)) return;
  context_.prefetchers.attempt([self = shared_from_this(), pages] { self->prefetch(pages); });
}

// Every byte of a stream will cross the link, and it does so sooner in one piece.
void CachedFile::prefetch(Pages pages) {
  Claim claim(lock_);
  {
    const std::lock_guard guard(lock_.mutex());
    if (!open_) return;
    claim.acquire(pages, LockMode::kUpdate);
    pages.end = std::min(pages.end, pages_for(size_));
  }
  Caches& caches = context_.caches;
  const Tier tier = caches.pool(Tier::kHost).frames() > 0 ? Tier::kHost : Tier::kDevice;
  caches.tally().prefetched += bring(pages_in(Tier::kStorage, pages), tier);
}

std::vector<std::uint64_t> CachedFile::pages_in(Tier tier, Pages pages) const {
  std::vector<std::uint64_t> found;
  const std::lock_guard guard(lock_.mutex());
  for (std::uint64_t page = pages.first; page < pages.end; ++page) {
    if (index_.find(page).tier == tier) found.push_back(page);
  }
  return found;
}

// Makes `tier` the owner of as many of the pages as it has frames for, and returns how many. Taking
// one from the other cache needs an exclusive claim.
std::size_t CachedFile::bring(std::span<const std::uint64_t> pages, Tier tier) {
  Caches& caches = context_.caches;
  Frames frames(caches, tier);
  frames.take(pages.size());
  pages = pages.first(frames.size());
  if (pages.empty()) return 0;

  std::vector<Frame> sources;
  {
    const std::lock_guard guard(lock_.mutex());
    for (const std::uint64_t page : pages) sources.push_back(index_.find(page));
  }
  Transfer loads(caches);
  for (std::size_t index = 0; index < pages.size(); ++index) {
    const Frame from = sources[index];
    const Frame to = frames[index];
    if (from.tier == Tier::kStorage) {
      loads.add(pages[index], to);
    } else if (from.tier == Tier::kDevice) {
      caches.read_card(caches.card_address(from), {caches.host_address(to), kPageBytes});
    } else {
      caches.write_card(caches.card_address(to), {caches.host_address(from), kPageBytes});
    }
  }
  loads.read(context_.store, id_);
  adopt(pages, frames);
  return pages.size();
}

void CachedFile::adopt(std::span<const std::uint64_t> pages, Frames& frames) {
  Caches& caches = context_.caches;
  const std::lock_guard guard(lock_.mutex());
  for (std::size_t index = 0; index < frames.size(); ++index) {
    const Frame frame = frames[index];
    caches.give_back(index_.place(pages[index], frame, caches.pool(frame.tier).now()));
  }
  frames.keep();
}

void CachedFile::gather(std::span<const Piece> pieces, std::byte* target) {
  std::uint64_t copied = 0;
  for (const Piece& piece : pieces) {
    const std::span part(target + (piece.offset - pieces.front().offset), piece.bytes);
    if (piece.tier == Tier::kHost) {
      std::memcpy(part.data(), piece.host, part.size());
      copied += part.size();
    } else if (piece.tier == Tier::kDevice) {
      context_.caches.read_card(piece.card, part);
    } else {
      read_uncached(piece.offset, part);
    }
  }
  if (copied > 0) context_.caches.charge_copy(copied);
}

// Whole pages go straight to the target, and the two ragged ends through a page each.
void CachedFile::read_uncached(std::uint64_t offset, std::span<std::byte> target) {
  const std::size_t skip = offset % kPageBytes;
  const std::size_t head = skip > 0 ? std::min(target.size(), kPageBytes - skip) : 0;
  const std::size_t whole = (target.size() - head) / kPageBytes;
  const std::size_t tail = (target.size() - head) % kPageBytes;
  const std::uint64_t first_whole = pages_for(offset);

  const HostPages ends(head + tail > 0 ? 2 : 0);
  std::vector<HostRun> runs;
  if (head > 0) runs.push_back({offset / kPageBytes, 1, ends.data()});
  if (whole > 0) runs.push_back({first_whole, whole, &target[head]});
  if (tail > 0) runs.push_back({first_whole + whole, 1, ends.data() + kPageBytes});
  context_.store.read(id_, runs);
  if (head > 0) std::memcpy(target.data(), ends.data() + skip, head);
  if (tail > 0) std::memcpy(target.last(tail).data(), ends.data() + kPageBytes, tail);
}

}  // namespace omniflash::cache
