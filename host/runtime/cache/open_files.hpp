// The files that are open or still cached, and everything that they share. Thread-safe.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "host/runtime/cache/cached_file.hpp"
#include "host/runtime/cache/evictor.hpp"

namespace omniflash::cache {

class OpenFiles {
 public:
  OpenFiles(Clock& clock, Device* device, std::unique_ptr<Store> store,
            const CacheOptions& options);

  CloseBarrier& barrier() { return barrier_; }
  const TimeCounts& read_times() const { return read_times_; }
  ReadAheadBudget& read_ahead() { return read_ahead_; }

  // The caller of the rest, except close, has passed the barrier.
  Store& store() { return *store_; }
  Caches& caches() { return caches_; }
  std::shared_ptr<CachedFile> open(FilePath path, OpenMode mode);
  // Ends one open. The last that may write writes the file back, and the last of all frees a file
  // that has no name.
  void release(const std::shared_ptr<CachedFile>& file, OpenMode mode);
  std::shared_ptr<CachedFile> find(FileId id) const;
  // Runs `change`, which may take `path` from the file that has it now.
  void displace(FilePath path, const std::function<void()>& change);
  void flush_all();
  CacheStats stats();
  void close();

 private:
  using Shared = std::shared_ptr<CachedFile>;
  struct Entry {
    Shared file;
    unsigned opens = 0;
    unsigned writers = 0;         // among them
    std::uint64_t closed_as = 0;  // its key in `idle_`
  };

  Shared try_open(FilePath path, OpenMode mode);
  std::vector<Shared> all() const;
  void leave_idle(Entry& entry);
  Shared forget(FileId id);
  void retire(const Shared& file);
  Victims victims(Tier tier);

  Clock& clock_;
  std::unique_ptr<Store> store_;
  CloseBarrier barrier_;
  Caches caches_;
  Staging staging_;
  ReadAheadBudget read_ahead_;
  TimeCounts read_times_;

  std::unique_ptr<Mutex> mutex_;
  std::unordered_map<FileId, Entry> entries_;
  std::map<FileId, Shared> open_;
  // Closed files in the order of closing: all, and those that may have pages in each cache.
  std::map<std::uint64_t, Shared> idle_;
  std::array<std::map<std::uint64_t, Shared>, 2> idle_in_;
  std::uint64_t closings_ = 0;

  Evictor evictor_;
  WorkerPool prefetchers_;
};

// One open of a file.
class Handle {
 public:
  Handle(std::shared_ptr<OpenFiles> files, FilePath path, OpenMode mode);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  OpenFiles& files() const { return *files_; }
  CachedFile& file() const { return *file_; }
  // Throws EBADF if it was opened for reading.
  CachedFile& writable() const;
  ReadAhead& streams() { return streams_; }
  const std::string& path() const { return path_; }
  FilePath place() const { return FilePath(base_, path_); }

 private:
  std::shared_ptr<OpenFiles> files_;
  FileId base_;
  std::string path_;
  OpenMode mode_;
  ReadAhead streams_;
  std::shared_ptr<CachedFile> file_;
};

}  // namespace omniflash::cache
