// Spots sequential streams among the requests on one open file, and says what to fetch for them.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "driver/base/range_lock.hpp"

namespace omniflash::cache {

// What all streams share. Each has up to two windows in the cache, and together they stay well
// short of the age at which a page is evicted.
struct ReadAheadBudget {
  std::uint64_t max_window_pages = 0;
  std::uint64_t cache_pages = 0;
  std::atomic<unsigned> streams = 0;

  std::uint64_t window_pages() const {
    return std::min(max_window_pages, cache_pages / (6 * std::max(1U, streams.load())));
  }
};

class ReadAhead {
 public:
  struct Advice {
    bool sequential = false;
    Pages fetch;
  };

  explicit ReadAhead(ReadAheadBudget& budget) : budget_(budget) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() {
    for (Stream& stream : streams_) retire(stream);
  }

  Advice note(std::uint64_t offset, std::uint64_t bytes) {
    for (Stream& stream : streams_) {
      if (stream.next_offset == offset) return follow(stream, bytes);
    }
    // A stream that has moved since its last turn keeps its place.
    while (std::exchange(streams_[turn_].moved, false)) turn_ = (turn_ + 1) % streams_.size();
    retire(streams_[turn_]);
    streams_[turn_] = {.next_offset = offset + bytes};
    turn_ = (turn_ + 1) % streams_.size();
    return {};
  }

 private:
  static constexpr std::uint64_t kFirstWindowPages = 4;

  struct Stream {
    std::uint64_t next_offset = ~std::uint64_t{0};
    Pages window;  // the last one fetched
    bool counted = false;
    bool moved = false;
  };

  // As in Linux, entering one window fetches the next, which is twice as long.
  Advice follow(Stream& stream, std::uint64_t bytes) {
    stream.next_offset += bytes;
    stream.moved = true;
    if (!std::exchange(stream.counted, true)) ++budget_.streams;
    const std::uint64_t reached = pages_for(stream.next_offset);
    if (reached <= stream.window.first) return {true, {}};
    const std::uint64_t wanted =
        std::max({kFirstWindowPages, 2 * stream.window.count(), 2 * pages_for(bytes)});
    const std::uint64_t first = std::max(reached, stream.window.end);
    stream.window = {first, first + std::min(wanted, budget_.window_pages())};
    return {true, stream.window};
  }

  void retire(Stream& stream) {
    if (stream.counted) --budget_.streams;
  }

  ReadAheadBudget& budget_;
  std::array<Stream, 4> streams_;
  std::size_t turn_ = 0;
};

}  // namespace omniflash::cache
