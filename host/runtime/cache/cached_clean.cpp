#include <algorithm>
#include <mutex>

#include "host/runtime/cache/cached_file.hpp"
#include "host/runtime/cache/transfer.hpp"

namespace omniflash::cache {
namespace {

template <typename Visit>
void for_each_page(std::uint64_t node, const PageMask& mask, const Visit& visit) {
  for (std::uint64_t bit = 0; bit < kNodePages; ++bit) {
    if (mask[bit]) visit(node * kNodePages + bit);
  }
}

// The part of `pages` that lies in the node.
PageMask mask_of(std::uint64_t node, Pages pages) {
  const auto below = [node](std::uint64_t page) {
    const std::uint64_t start = node * kNodePages;
    return ~(PageMask().set() << std::min(kNodePages, page - std::min(page, start)));
  };
  return below(pages.end) & ~below(pages.first);
}

}  // namespace

// The store learns the size only once every page below it has arrived, so a crash never leaves a
// file with a stretch that was not yet written.
void CachedFile::flush(bool only_if_named) {
  const std::lock_guard resizing(*resizing_);
  if (!changed() || (only_if_named && !context_.store.has_name(id_))) return;
  std::unique_lock lock(lock_.mutex());
  const std::uint64_t changes = changes_;
  const std::uint64_t size = size_;
  const std::int64_t modified_ns = modified_ns_;
  for (auto node = index_.next_node(0); node && *node * kNodePages < pages_for(size);
       node = index_.next_node(*node + 1)) {
    const PageMask dirty = index_.dirty_pages(*node);
    if (dirty.none()) continue;
    {
      Claim claim(lock_);
      claim.acquire(*node, dirty, LockMode::kUpdate);
      lock.unlock();
      write_back(*node, dirty);
    }
    lock.lock();
  }
  lock.unlock();
  context_.store.grow(id_, size, modified_ns);
  lock.lock();
  flushed_changes_ = changes;
}

// The caller of both holds a claim that keeps writers and other cleaners out.
void CachedFile::write_back(std::uint64_t node, const PageMask& mask) {
  Transfer stores(context_.caches);
  std::unique_lock lock(lock_.mutex());
  const PageMask dirty = mask & index_.dirty_pages(node);
  if (dirty.none()) return;
  for_each_page(node, dirty, [&](std::uint64_t page) { stores.add(page, index_.find(page)); });
  lock.unlock();
  stores.write(context_.store, id_, size_);
  context_.caches.tally().written_back += dirty.count();
  lock.lock();
  for_each_page(node, dirty, [&](std::uint64_t page) { index_.set_dirty(page, false); });
}

void CachedFile::write_back(Pages pages) {
  const auto next_node = [this](std::uint64_t node) {
    const std::lock_guard guard(lock_.mutex());
    return index_.next_node(node);
  };
  for (auto node = next_node(pages.first / kNodePages); node && *node * kNodePages < pages.end;
       node = next_node(*node + 1)) {
    write_back(*node, mask_of(*node, pages));
  }
}

// The caller holds an exclusive claim.
void CachedFile::drop(Pages pages) {
  const std::lock_guard guard(lock_.mutex());
  for (auto node = index_.next_node(pages.first / kNodePages);
       node && *node * kNodePages < pages.end; node = index_.next_node(*node + 1)) {
    const PageMask cached = index_.unused_pages(*node, Tier::kHost, 0, 0) |
                            index_.unused_pages(*node, Tier::kDevice, 0, 0);
    for_each_page(*node, cached & mask_of(*node, pages),
                  [&](std::uint64_t page) { context_.caches.give_back(index_.remove(page)); });
  }
}

void CachedFile::discard() {
  const std::lock_guard resizing(*resizing_);
  Claim claim(lock_);
  {
    const std::lock_guard guard(lock_.mutex());
    open_ = false;
    claim.acquire({0, kEndOfPages}, LockMode::kExclusive);
    size_ = 0;
    flushed_changes_ = changes_;
    context_.caches.tally().host_hits += std::exchange(host_hits_, 0);
  }
  drop({0, kEndOfPages});
}

void CachedFile::set_open(bool open) {
  const std::lock_guard guard(lock_.mutex());
  open_ = open;
}

bool CachedFile::absent_from(Tier tier) const {
  const std::lock_guard guard(lock_.mutex());
  return lock_.idle() && !index_.coldest(tier);
}

std::optional<CachedFile::Activity> CachedFile::activity(Tier tier, Nanos now) {
  const std::lock_guard guard(lock_.mutex());
  if (std::exchange(used_, false)) active_at_ = now;
  const auto coldest = index_.coldest(tier);
  if (!coldest) return std::nullopt;
  return Activity{context_.caches.pool(tier).now() - coldest->used_at,
                  now - std::min(now, active_at_)};
}

std::size_t CachedFile::evict(Tier tier, std::size_t count, Tick min_age) {
  FramePool& pool = context_.caches.pool(tier);
  PageMask victims;
  Claim claim(lock_);
  std::unique_lock lock(lock_.mutex());
  const auto coldest = index_.coldest(tier);
  if (!coldest) return 0;
  const std::uint64_t node = coldest->node;
  const auto unlocked = [this](std::uint64_t page) {
    return lock_.is_free({page, page + 1}, LockMode::kExclusive);
  };
  std::size_t chosen = 0;
  for_each_page(node, index_.unused_pages(node, tier, pool.now(), min_age),
                [&](std::uint64_t page) {
                  if (chosen < count && unlocked(page)) {
                    victims.set(page % kNodePages);
                    ++chosen;
                  }
                });
  if (chosen < count) index_.requeue(node, tier, pool.now());

  std::size_t evicted = 0;
  const auto evict_clean = [&] {
    for_each_page(node, victims & ~index_.dirty_pages(node), [&](std::uint64_t page) {
      victims.reset(page % kNodePages);
      if (!unlocked(page)) return;
      context_.caches.give_back(index_.remove(page));
      ++evicted;
    });
  };
  evict_clean();
  if (victims.any()) {
    // Readers go on using the dirty pages while they are written.
    claim.acquire(node, victims, LockMode::kUpdate);
    pool.begin_cleaning();
    lock.unlock();
    try {
      write_back(node, victims);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): they stay dirty, and fsync will tell
    }
    lock.lock();
    claim.release();
    evict_clean();
    pool.end_cleaning();
  }
  context_.caches.tally().evicted += evicted;
  return evicted;
}

}  // namespace omniflash::cache
