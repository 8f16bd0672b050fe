#include "host/runtime/cache/cached_file.hpp"

#include <algorithm>
#include <mutex>

#include "host/runtime/cache/transfer.hpp"

namespace omniflash::cache {

CachedFile::CachedFile(const Context& context, const FileInfo& info)
    : context_(context),
      id_(info.id),
      resizing_(context.clock.make_mutex()),
      lock_(context.clock),
      size_(info.size) {}

FileInfo CachedFile::update(FileInfo info) const {
  const std::lock_guard guard(lock_.mutex());
  const bool changed = changes_ != flushed_changes_;
  if (changed || open_) info.size = size_;
  if (changed) {
    info.modified_ns = modified_ns_;
    info.changed_ns = std::max(info.changed_ns, modified_ns_);
  }
  return info;
}

bool CachedFile::changed() const {
  const std::lock_guard guard(lock_.mutex());
  return changes_ != flushed_changes_;
}

std::uint64_t CachedFile::host_hits() const {
  const std::lock_guard guard(lock_.mutex());
  return host_hits_;
}

std::uint64_t CachedFile::claim_for_read(Claim& claim, std::uint64_t offset, std::uint64_t bytes) {
  offset = std::min(offset, kMaxFileBytes);
  bytes = std::min(bytes, kMaxFileBytes);
  const std::lock_guard guard(lock_.mutex());
  // The size counts only once a write that is lengthening the file has ended.
  claim.acquire(pages_of(offset, bytes), LockMode::kShared);
  bytes = std::min(bytes, size_ - std::min(offset, size()));
  claim.narrow(pages_of(offset, bytes));
  return bytes;
}

void CachedFile::count_as_read(std::uint64_t offset, std::uint64_t bytes) {
  const std::lock_guard guard(lock_.mutex());
  note_use(pages_of(std::min(offset, kMaxFileBytes), bytes));
}

void CachedFile::claim_for_write(Claim& claim, std::uint64_t offset, std::uint64_t bytes) {
  if (offset > kMaxFileBytes || bytes > kMaxFileBytes - offset) throw FileError(EFBIG, "");
  const std::lock_guard guard(lock_.mutex());
  const auto first_page = [&] { return std::min(offset, size()) / kPageBytes; };
  for (;;) {
    const std::uint64_t first = first_page();
    claim.acquire({first, pages_for(offset + bytes)}, LockMode::kExclusive);
    if (first <= first_page()) return;
    claim.release();  // the file was cut meanwhile
  }
}

std::uint64_t CachedFile::claim_end(Claim& claim, std::uint64_t bytes) {
  const std::lock_guard guard(lock_.mutex());
  for (;;) {
    const std::uint64_t first = size_ / kPageBytes;
    claim.acquire({first, kEndOfPages}, LockMode::kExclusive);
    if (bytes > kMaxFileBytes - size_) throw FileError(EFBIG, "");
    if (first <= size_ / kPageBytes) return size_;
    claim.release();  // the file was cut meanwhile
  }
}

std::vector<Piece> CachedFile::pieces(std::uint64_t offset, std::uint64_t bytes) const {
  std::vector<Piece> found;
  constexpr std::uint64_t kNodeBytes = kNodePages * kPageBytes;
  const std::lock_guard guard(lock_.mutex());
  const std::uint64_t end = offset + std::min(bytes, size_ - std::min(offset, size()));
  while (offset < end) {
    const auto node = index_.next_node(offset / kNodeBytes);
    const std::uint64_t gap_end = node ? std::min(end, *node * kNodeBytes) : end;
    Piece piece{offset, gap_end - offset, Tier::kStorage, nullptr, 0};
    if (gap_end <= offset) {
      const std::uint64_t page = offset / kPageBytes;
      const std::uint64_t run_end = page + index_.run_length(page, pages_for(end) - page);
      const std::uint64_t part = std::min(end, run_end * kPageBytes) - offset;
      piece = piece_in(context_.caches, index_.find(page), offset, part);
    }
    append_piece(found, piece);
    offset += piece.bytes;
  }
  return found;
}

void CachedFile::move_to(Tier tier, Pages pages) {
  if (tier != Tier::kStorage) {
    const FramePool& pool = context_.caches.pool(tier);
    pages.end = std::min(pages.end, pages.first + pool.frames() - pool.frames() / 10);
  }
  const std::uint64_t step = tier == Tier::kStorage ? pages.count() : kBatchPages;
  for (std::uint64_t first = pages.first; first < pages.end; first += step) {
    Pages batch{first, std::min(pages.end, first + step)};
    Claim claim(lock_);
    std::vector<std::uint64_t> elsewhere;
    {
      const std::lock_guard guard(lock_.mutex());
      claim.acquire(batch, LockMode::kExclusive);
      batch.end = std::min(batch.end, pages_for(size_));
      used_ = true;
      for (std::uint64_t page = first; tier != Tier::kStorage && page < batch.end; ++page) {
        const Tick now = context_.caches.pool(tier).now();
        if (index_.use(page, tier, now).tier != tier) elsewhere.push_back(page);
      }
    }
    if (first >= batch.end) return;
    if (tier == Tier::kStorage) {
      write_back(batch);
      drop(batch);
    } else {
      bring(elsewhere, tier);
    }
  }
}

}  // namespace omniflash::cache
