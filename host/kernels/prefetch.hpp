// A hint for scans of memory that is in no cache.
#pragma once

#include <cstdint>

namespace omniflash {

// The processor's own prefetching stops at each page's edge. This looks far enough ahead to keep
// memory busy while the scan deals with what it has found. The address need not be valid.
// A scan that reads several streams in turn shares that distance among them.
template <unsigned Streams = 1>
inline void prefetch_ahead(const void* place) {
  constexpr std::uintptr_t kAheadBytes = 8192 / Streams;
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(place) + kAheadBytes;
  __builtin_prefetch(reinterpret_cast<const void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace omniflash
