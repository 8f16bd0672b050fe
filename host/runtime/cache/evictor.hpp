// Two-step LRU. First go the files that are closed or idle, and then the coldest ranges of the
// rest.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "host/runtime/cache/cached_file.hpp"

namespace omniflash::cache {

struct Victims {
  std::vector<std::shared_ptr<CachedFile>> closed;  // the longest closed first
  std::vector<std::shared_ptr<CachedFile>> open;
};

class Evictor {
 public:
  Evictor(Clock& clock, Caches& caches, Nanos idle_after, std::function<Victims(Tier)> victims);

  // Evicts in the background until the cache has its reserve of free frames again.
  void start(Tier tier);
  // Evicts about `count` pages now, and returns how many. It never waits for a range lock.
  std::size_t evict(Tier tier, std::size_t count);
  void stop() { workers_.cancel(); }

 private:
  Clock& clock_;
  Caches& caches_;
  Nanos idle_after_;
  std::function<Victims(Tier)> victims_;
  std::array<std::atomic<unsigned>, 2> running_{};
  WorkerPool workers_;
};

}  // namespace omniflash::cache
