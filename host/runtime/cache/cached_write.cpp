#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "host/files/timestamp.hpp"
#include "host/runtime/cache/cached_file.hpp"
#include "host/runtime/cache/transfer.hpp"

namespace omniflash::cache {

void CachedFile::write(ReadAhead& streams, std::uint64_t offset, std::span<const std::byte> data) {
  if (data.empty()) return;
  std::unique_lock lock(lock_.mutex());
  const ReadAhead::Advice advice = streams.note(offset, data.size());
  const bool hit = write_quickly(offset, data);
  lock.unlock();
  // A stream of small overwrites needs the old pages, just as a stream of reads does.
  const bool ragged = (offset | data.size()) % kPageBytes != 0;
  if (advice.fetch.count() > 0 && ragged && data.size() < kQuickPages * kPageBytes) {
    start_prefetch(advice.fetch);
  }
  if (hit) return context_.caches.charge_request(data.size());

  const CloseBarrier::Entry entry(context_.barrier);
  Claim claim(lock_);
  claim_for_write(claim, offset, data.size());
  write_claimed(offset, data, advice.sequential);
}

std::uint64_t CachedFile::append(std::span<const std::byte> data) {
  std::unique_lock lock(lock_.mutex());
  std::uint64_t offset = size_;
  const bool hit = !data.empty() && write_quickly(offset, data);
  lock.unlock();
  if (hit) {
    context_.caches.charge_request(data.size());
    return offset;
  }
  const CloseBarrier::Entry entry(context_.barrier);
  Claim claim(lock_);
  offset = claim_end(claim, data.size());
  write_claimed(offset, data, true);
  return offset;
}

// With the mutex held. A dirty page has its room in the store already.
bool CachedFile::write_quickly(std::uint64_t offset, std::span<const std::byte> data) {
  if (offset > size_) return false;
  const Pages pages = pages_of(offset, data.size());
  std::array<std::byte*, kQuickPages> frames;
  if (!lock_.is_free(pages, LockMode::kExclusive) || !all_on_host(pages, frames)) return false;
  for (std::uint64_t page = pages.first; page < pages.end; ++page) {
    if (!index_.is_dirty(page)) return false;
  }
  in_steps(offset, data.size(), 1, [&](std::uint64_t at, std::size_t bytes, std::size_t done) {
    std::byte* frame = frames[at / kPageBytes - pages.first];
    context_.caches.before_change(frame);
    std::memmove(frame + at % kPageBytes, &data[done], bytes);
  });
  host_hits_ += pages.count();
  note_change(offset + data.size());
  return true;
}

// With the mutex held.
void CachedFile::note_change(std::uint64_t end) {
  if (end > size_) size_ = end;
  modified_ns_ = timestamp_ns();
  ++changes_;
}

void CachedFile::write_claimed(std::uint64_t offset, std::span<const std::byte> data,
                               bool sequential) {
  if (data.empty()) return;
  Caches& caches = context_.caches;
  caches.charge_request(0);
  prepare_write(offset, data.size());
  const Pages pages = pages_of(offset, data.size());
  const bool fresh = !context_.store.holds(id_, pages.first);
  const Tier wanted = caches.streams(pages.count())
                          ? Tier::kStorage
                          : nearest_tier(offset, data.size(), sequential || fresh);
  in_steps(offset, data.size(), kBatchPages,
           [&](std::uint64_t at, std::size_t bytes, std::size_t done) {
             write_batch(at, data.subspan(done, bytes), wanted);
           });
}

void CachedFile::prepare_write(std::uint64_t offset, std::uint64_t bytes) {
  const Pages pages = pages_of(offset, bytes);
  context_.store.reserve(id_, pages.first, pages.count());
  clear_tail(offset);
}

// Zeroes from `offset` to `end` or to the end of its page, unless that page is a hole.
void CachedFile::clear_in_page(std::uint64_t offset, std::uint64_t end) {
  static constexpr std::array<std::byte, kPageBytes> kZeros{};
  const std::uint64_t page = offset / kPageBytes;
  if (end <= offset) return;
  const bool cached = pages_in(Tier::kStorage, {page, page + 1}).empty();
  if (!cached && !context_.store.holds(id_, page)) return;
  context_.store.reserve(id_, page, 1);
  const std::size_t bytes = std::min(end, (page + 1) * kPageBytes) - offset;
  write_batch(offset, std::span(kZeros).first(bytes), Tier::kHost);
}

// What follows the end of the file in its last page is undefined until the file grows past it.
void CachedFile::clear_tail(std::uint64_t until) {
  if (size_ % kPageBytes != 0) clear_in_page(size_, until);
}

bool CachedFile::keeps_old_bytes(std::uint64_t page, std::uint64_t offset,
                                 std::uint64_t end) const {
  return offset > page * kPageBytes || end < std::min(size(), (page + 1) * kPageBytes);
}

// Cached pages are written where they are. The others enter `wanted`, or its neighbour, or if that
// is kStorage or no frame can be had, go straight to the store.
void CachedFile::write_batch(std::uint64_t offset, std::span<const std::byte> data, Tier wanted) {
  Caches& caches = context_.caches;
  const std::uint64_t end = offset + data.size();
  const Pages pages = pages_of(offset, data.size());
  std::vector<Frame> targets;
  std::vector<std::uint64_t> missing;
  {
    const std::lock_guard guard(lock_.mutex());
    note_use(pages);
    for (std::uint64_t page = pages.first; page < pages.end; ++page) {
      targets.push_back(index_.find(page));
      if (targets.back().tier == Tier::kStorage) missing.push_back(page);
    }
  }

  const bool admit = wanted != Tier::kStorage && !missing.empty();
  Frames frames(caches, admit ? caches.choose(wanted, missing.size(), true) : Tier::kHost);
  if (admit) frames.take(missing.size());
  Transfer loads(caches);
  for (std::size_t index = 0; index < frames.size(); ++index) {
    targets[missing[index] - pages.first] = frames[index];
    if (keeps_old_bytes(missing[index], offset, end)) loads.add(missing[index], frames[index]);
  }
  loads.read(context_.store, id_);

  // Storage goes first, because it alone can fail.
  std::vector<Piece> parts;
  in_steps(offset, data.size(), 1, [&](std::uint64_t at, std::size_t bytes, std::size_t) {
    const Piece page = piece_in(caches, targets[at / kPageBytes - pages.first], at, bytes);
    if (page.tier == Tier::kHost) caches.before_change(page.host);
    append_piece(parts, page);
  });
  std::ranges::stable_partition(parts,
                                [](const Piece& part) { return part.tier == Tier::kStorage; });
  std::uint64_t copied = 0;
  for (const Piece& part : parts) {
    const auto source = data.subspan(part.offset - offset, part.bytes);
    if (part.tier == Tier::kStorage) write_uncached(part.offset, source);
    if (part.tier == Tier::kDevice) caches.write_card(part.card, source);
    if (part.tier == Tier::kHost) {
      std::memcpy(const_cast<std::byte*>(part.host), source.data(), source.size());
      copied += source.size();
    }
  }
  if (copied > 0) caches.charge_copy(copied);
  adopt(missing, frames);
  finish_write(offset, end);
}

void CachedFile::write_uncached(std::uint64_t offset, std::span<const std::byte> data) {
  const std::uint64_t end = offset + data.size();
  const Pages pages = pages_of(offset, data.size());
  const std::uint64_t file_size = std::max(size(), end);
  if ((offset | end) % kPageBytes == 0) {
    const HostRun run{pages.first, pages.count(), const_cast<std::byte*>(data.data())};
    return context_.store.write(id_, std::span(&run, 1), file_size);
  }
  const HostPages buffer(pages.count());
  std::byte* last = buffer.data() + (pages.count() - 1) * kPageBytes;
  std::memset(last, 0, kPageBytes);
  std::vector<HostRun> edges;
  if (keeps_old_bytes(pages.first, offset, end)) edges.push_back({pages.first, 1, buffer.data()});
  if (pages.count() > 1 && keeps_old_bytes(pages.end - 1, offset, end)) {
    edges.push_back({pages.end - 1, 1, last});
  }
  if (!edges.empty()) context_.store.read(id_, edges);
  std::memcpy(buffer.data() + offset % kPageBytes, data.data(), data.size());
  context_.caches.charge_copy(data.size());
  const HostRun run{pages.first, pages.count(), buffer.data()};
  context_.store.write(id_, std::span(&run, 1), file_size);
}

void CachedFile::finish_write(std::uint64_t offset, std::uint64_t end) {
  const Pages pages = pages_of(offset, end - offset);
  const std::lock_guard guard(lock_.mutex());
  for (std::uint64_t page = pages.first; page < pages.end; ++page) {
    if (index_.find(page).tier != Tier::kStorage) index_.set_dirty(page, true);
  }
  note_change(end);
}

void CachedFile::truncate(std::uint64_t size) {
  if (size > kMaxFileBytes) throw FileError(EFBIG, "");
  const std::lock_guard resizing(*resizing_);
  Claim claim(lock_);
  claim_for_write(claim, size, kMaxFileBytes - size);
  if (size <= size_) {  // even the same size gives up room that was allocated past it
    context_.store.shrink(id_, size);
    drop({pages_for(size), kEndOfPages});
  } else {
    clear_tail(size);
  }
  const std::lock_guard guard(lock_.mutex());
  size_ = size;
  note_change(size);
}

void CachedFile::allocate(std::uint64_t offset, std::uint64_t bytes, bool keep_size) {
  if (bytes == 0) return;
  const std::lock_guard resizing(*resizing_);
  Claim claim(lock_);
  claim_for_write(claim, offset, bytes);
  const Pages pages = pages_of(offset, bytes);
  context_.store.allocate(id_, pages.first, pages.count());
  if (keep_size || offset + bytes <= size_) return;
  clear_tail(offset + bytes);
  const std::lock_guard guard(lock_.mutex());
  note_change(offset + bytes);
}

void CachedFile::punch_hole(std::uint64_t offset, std::uint64_t bytes) {
  if (bytes == 0) return;
  const std::lock_guard resizing(*resizing_);
  Claim claim(lock_);
  claim_for_write(claim, offset, bytes);
  const std::uint64_t end = offset + bytes;
  const Pages whole{pages_for(offset), end / kPageBytes};
  if (offset % kPageBytes != 0) clear_in_page(offset, std::min(end, size()));
  if (whole.first <= whole.end) clear_in_page(whole.end * kPageBytes, std::min(end, size()));
  if (whole.first < whole.end) {
    context_.store.punch(id_, whole.first, whole.count());
    drop(whole);
  }
  const std::lock_guard guard(lock_.mutex());
  note_change(0);
}

}  // namespace omniflash::cache
