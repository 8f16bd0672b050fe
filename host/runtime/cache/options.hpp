// The caches' budgets, and what they report. All are plain values, which any thread may copy.
#pragma once

#include <cstdint>

#include "driver/abi/units.hpp"

namespace omniflash {

// The one owner of a page.
enum class Tier : std::uint8_t { kHost = 0, kDevice = 1, kStorage = 2 };

// What the caches' own work costs a host core in simulated time.
struct CacheCosts {
  Nanos request_ns = 60;           // one look-up and range lock
  double copy_bytes_per_ns = 8.0;  // memcpy
};

struct CacheOptions {
  // Either may be zero. The device's is taken from the device's card memory, all at once.
  std::uint64_t host_bytes = std::uint64_t{64} << 20U;
  std::uint64_t device_bytes = std::uint64_t{16} << 20U;
  // Keeps the host cache in the host's copy of card memory, if the card has room to spare, so that
  // a kernel is fed from it with no copy. Not for a transport that has only one copy.
  bool host_beside_card = false;
  // The most that is read ahead of a sequential reader; zero for none.
  std::uint64_t prefetch_bytes = std::uint64_t{2} << 20U;
  // An open file that has been left alone for this long is evicted like a closed one.
  Nanos idle_after = 30'000'000'000;
  CacheCosts costs;
};

// Bytes of a range, by owner.
struct Residency {
  std::uint64_t host_bytes = 0;
  std::uint64_t device_bytes = 0;
  std::uint64_t storage_bytes = 0;
};

// Counts since the file system was opened, in pages unless a name says otherwise.
struct CacheStats {
  std::uint64_t host_hits = 0;
  std::uint64_t device_hits = 0;
  std::uint64_t misses = 0;
  std::uint64_t prefetched = 0;
  std::uint64_t promoted = 0;  // moved from the device to the host for being in demand
  std::uint64_t evicted = 0;
  std::uint64_t written_back = 0;
  std::uint64_t switched_writes = 0;  // went to the other cache because theirs was evicting
  std::uint64_t stalls = 0;           // requests that had to evict for themselves
  std::uint64_t host_bytes = 0;       // held now
  std::uint64_t device_bytes = 0;     // held now
};

}  // namespace omniflash
