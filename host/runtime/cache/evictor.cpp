#include "host/runtime/cache/evictor.hpp"

#include <algorithm>

namespace omniflash::cache {
namespace {

// One gathers a batch while the other's is on the link.
constexpr unsigned kThreadsPerCache = 2;
// How many ranges of each file are tried before giving up.
constexpr unsigned kRounds = 32;

// A page that was used while the last half of the cache came in is spared, unless several ranges
// in a row have no other.
Tick min_age(std::uint32_t frames, unsigned round) {
  return round < kRounds / 4 ? frames >> (1 + round / 2) : 0;
}

}  // namespace

Evictor::Evictor(Clock& clock, Caches& caches, Nanos idle_after,
                 std::function<Victims(Tier)> victims)
    : clock_(clock),
      caches_(caches),
      idle_after_(idle_after),
      victims_(std::move(victims)),
      workers_(clock, 2 * kThreadsPerCache) {}

void Evictor::start(Tier tier) {
  std::atomic<unsigned>& running = running_[side(tier)];
  unsigned before = running;
  if (before >= kThreadsPerCache || !running.compare_exchange_strong(before, before + 1)) return;
  workers_.attempt([this, tier, &running] {
    const FramePool& pool = caches_.pool(tier);
    while (pool.shortfall() > 0 && evict(tier, pool.shortfall()) > 0) {
    }
    --running;
  });
}

std::size_t Evictor::evict(Tier tier, std::size_t count) {
  const std::uint32_t frames = caches_.pool(tier).frames();
  count = std::min<std::size_t>(std::max<std::size_t>(count, frames / 64 + 1), kBatchPages);
  Victims victims = victims_(tier);

  std::vector<std::shared_ptr<CachedFile>>& unused = victims.closed;
  std::vector<std::pair<Tick, CachedFile*>> active;
  const Nanos now = clock_.now();
  for (const auto& file : victims.open) {
    const auto activity = file->activity(tier, now);
    if (!activity) continue;
    if (activity->idle_ns >= idle_after_) {
      unused.push_back(file);
    } else {
      active.emplace_back(activity->coldest_age, file.get());
    }
  }
  std::ranges::stable_sort(active, std::greater(), &std::pair<Tick, CachedFile*>::first);

  for (unsigned round = 0; round < kRounds; ++round) {
    for (const auto& file : unused) {
      if (const std::size_t evicted = file->evict(tier, count, 0)) return evicted;
    }
    for (const auto& [age, file] : active) {
      if (const std::size_t evicted = file->evict(tier, count, min_age(frames, round)))
        return evicted;
    }
  }
  return 0;
}

}  // namespace omniflash::cache
