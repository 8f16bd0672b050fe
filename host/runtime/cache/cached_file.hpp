// One file as the caches see it: its size, its OmniIndex and its range lock. Thread-safe.
//
// Reading is in cached_read.cpp, writing in cached_write.cpp and cached_card.cpp, and write-back
// and eviction in cached_clean.cpp.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "driver/base/worker_pool.hpp"
#include "host/files/staging.hpp"
#include "host/files/store.hpp"
#include "host/runtime/cache/caches.hpp"
#include "host/runtime/cache/close_barrier.hpp"
#include "host/runtime/cache/file.hpp"
#include "host/runtime/cache/omni_index.hpp"
#include "host/runtime/cache/read_ahead.hpp"
#include "host/runtime/cache/time_counts.hpp"

namespace omniflash::cache {

// What the files of one file system share.
struct Context {
  Clock& clock;
  CloseBarrier& barrier;
  Store& store;
  Caches& caches;
  Staging& staging;
  WorkerPool& prefetchers;
  TimeCounts& read_times;
};

class CachedFile : public std::enable_shared_from_this<CachedFile> {
 public:
  CachedFile(const Context& context, const FileInfo& info);

  const Context& context() const { return context_; }
  FileId id() const { return id_; }
  RangeLock& lock() { return lock_; }
  std::uint64_t size() const { return size_; }
  // Brings up to date what the store said earlier.
  FileInfo update(FileInfo info) const;
  FileInfo info() const { return update(context_.store.stat(id_)); }
  // Whether the store lacks some change.
  bool changed() const;
  std::uint64_t host_hits() const;

  // These take the locks that they need, and pass the barrier unless the host cache serves them.
  std::size_t read(ReadAhead& streams, std::uint64_t offset, std::span<std::byte> data);
  void write(ReadAhead& streams, std::uint64_t offset, std::span<const std::byte> data);
  std::uint64_t append(std::span<const std::byte> data);

  // These take the locks that they need.
  std::uint64_t find_shared(ReadAhead& streams, std::uint64_t offset, std::uint64_t bytes,
                            std::span<SharedPage> found);
  void truncate(std::uint64_t size);
  void allocate(std::uint64_t offset, std::uint64_t bytes, bool keep_size);
  void punch_hole(std::uint64_t offset, std::uint64_t bytes);
  void flush(bool only_if_named = false);
  void move_to(Tier tier, Pages pages);
  // Drops every page, dirty or not. The file is never used again.
  void discard();
  std::vector<Piece> pieces(std::uint64_t offset, std::uint64_t bytes) const;

  // Both claim the pages of a write, and those between it and the end of the file. The second
  // returns where the file ends.
  void claim_for_write(Claim& claim, std::uint64_t offset, std::uint64_t bytes);
  std::uint64_t claim_end(Claim& claim, std::uint64_t bytes);
  // Returns how many of the bytes the file has.
  std::uint64_t claim_for_read(Claim& claim, std::uint64_t offset, std::uint64_t bytes);

  // The caller of these holds a claim.
  void count_as_read(std::uint64_t offset, std::uint64_t bytes);
  void gather(std::span<const Piece> pieces, std::byte* target);
  void plan_input(std::uint64_t offset, std::uint64_t bytes, CardAddress scratch,
                  std::vector<Segment>& segments);
  void write_claimed(std::uint64_t offset, std::span<const std::byte> data, bool sequential);
  void write_from_card(std::uint64_t offset, CardAddress data, std::uint64_t bytes);

  // For the evictor.
  void set_open(bool open);
  // Nothing in this tier, and nothing on its way.
  bool absent_from(Tier tier) const;
  struct Activity {
    Tick coldest_age;
    Nanos idle_ns;
  };
  std::optional<Activity> activity(Tier tier, Nanos now);
  // Evicts pages of the coldest node that are old enough and not locked. Returns how many.
  std::size_t evict(Tier tier, std::size_t count, Tick min_age);

 private:
  struct Hits {
    std::uint64_t device = 0;
    std::uint64_t missed = 0;
    bool in_demand = false;  // a page in the device cache has been hit twice
  };

  bool all_on_host(Pages pages, std::span<std::byte*> addresses);
  Hits note_use(Pages pages);
  std::size_t read_slowly(std::uint64_t offset, std::span<std::byte> data, bool sequential);
  void start_prefetch(Pages pages);
  void prefetch(Pages pages);
  std::vector<std::uint64_t> pages_in(Tier tier, Pages pages) const;
  std::size_t bring(std::span<const std::uint64_t> pages, Tier tier);
  void adopt(std::span<const std::uint64_t> pages, Frames& frames);
  void read_uncached(std::uint64_t offset, std::span<std::byte> target);

  bool write_quickly(std::uint64_t offset, std::span<const std::byte> data);
  void note_change(std::uint64_t end);
  void prepare_write(std::uint64_t offset, std::uint64_t bytes);
  void clear_in_page(std::uint64_t offset, std::uint64_t end);
  void clear_tail(std::uint64_t until);
  bool keeps_old_bytes(std::uint64_t page, std::uint64_t offset, std::uint64_t end) const;
  void write_batch(std::uint64_t offset, std::span<const std::byte> data, Tier wanted);
  void write_uncached(std::uint64_t offset, std::span<const std::byte> data);
  void finish_write(std::uint64_t offset, std::uint64_t end);
  bool copy_into_device_cache(std::uint64_t offset, CardAddress data, std::uint64_t bytes);
  void copy_past_caches(std::uint64_t offset, CardAddress data, std::uint64_t bytes);

  void write_back(std::uint64_t node, const PageMask& mask);
  void write_back(Pages pages);
  void drop(Pages pages);

  Context context_;
  FileId id_;
  // Orders flushes with truncations. It is taken before any claim.
  std::unique_ptr<Mutex> resizing_;
  RangeLock lock_;
  // The lock's mutex guards all that follows. The size may be read without it.
  std::atomic<std::uint64_t> size_;
  OmniIndex index_;
  std::int64_t modified_ns_ = 0;
  std::uint64_t changes_ = 0;
  std::uint64_t flushed_changes_ = 0;
  std::uint64_t host_hits_ = 0;
  bool open_ = false;
  bool used_ = true;  // since the evictor last looked
  Nanos active_at_ = 0;
};

}  // namespace omniflash::cache
