#include "host/runtime/cache/open_files.hpp"

#include <exception>
#include <mutex>

#include "driver/base/wall_clock.hpp"

namespace omniflash::cache {
namespace {

constexpr unsigned kPrefetchThreads = 8;
constexpr std::size_t kClosedVictims = 8;

// Runs every step, and then throws the first failure.
class FirstFailure {
 public:
  template <typename Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const Error&) {
      if (!error_) error_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_;
};

}  // namespace

OpenFiles::OpenFiles(Clock& clock, Device* device, std::unique_ptr<Store> store,
                     const CacheOptions& options)
    : clock_(clock),
      store_(std::move(store)),
      caches_(clock, device, options,
              {[this](Tier tier) { evictor_.start(tier); },
               [this](Tier tier, std::size_t count) { return evictor_.evict(tier, count); }}),
      staging_(clock, device),
      mutex_(clock.make_mutex()),
      evictor_(clock, caches_, options.idle_after, [this](Tier tier) { return victims(tier); }),
      prefetchers_(clock, kPrefetchThreads) {
  const std::uint32_t host_frames = caches_.pool(Tier::kHost).frames();
  read_ahead_.max_window_pages = options.prefetch_bytes / kPageBytes;
  read_ahead_.cache_pages = host_frames > 0 ? host_frames : caches_.pool(Tier::kDevice).frames();
}

// The other writer is another process, so the wait is in wall time on any clock.
std::shared_ptr<CachedFile> OpenFiles::open(FilePath path, OpenMode mode) {
  WallClock wall;
  for (const auto deadline = wall.now() + 5'000'000'000;;) {
    try {
      return try_open(path, mode);
    } catch (const FileError& error) {
      if (error.code() != EWOULDBLOCK) throw;
    }
    if (wall.now() > deadline) {
      throw FileError(EBUSY, std::string(path.text) + ": another program has it open for writing");
    }
    wall.sleep_until(wall.now() + 1'000'000);
  }
}

OpenFiles::Shared OpenFiles::try_open(FilePath path, OpenMode mode) {
  const std::lock_guard guard(*mutex_);
  const FileInfo info = store_->open(path, mode);
  if (const auto known = entries_.find(info.id); known != entries_.end()) {
    leave_idle(known->second);
    store_->close(info.id);
  }
  Entry& entry = entries_[info.id];
  if (!entry.file) {
    const Context context{clock_, barrier_, *store_, caches_, staging_, prefetchers_, read_times_};
    entry.file = std::make_shared<CachedFile>(context, info);
  }
  ++entry.opens;
  if (mode != OpenMode::kRead) ++entry.writers;
  Shared file = open_[info.id] = entry.file;
  file->set_open(true);
  return file;
}

void OpenFiles::release(const std::shared_ptr<CachedFile>& file, OpenMode mode) {
  const bool wrote = mode != OpenMode::kRead;
  const FileId id = file->id();
  std::unique_lock lock(*mutex_);
  Entry& entry = entries_.at(id);
  const auto is_last = [&] { return entry.opens == 1 || (wrote && entry.writers == 1); };
  // Pages that cannot be written stay dirty, and sync reports them.
  for (bool failed = false; is_last() && !failed && file->changed() && store_->has_name(id);) {
    lock.unlock();
    try {
      file->flush();
    } catch (const Error&) {
      failed = true;
    }
    lock.lock();
  }
  if (wrote) --entry.writers;
  if (entry.writers == 0 && !file->changed()) store_->stop_writing(id);
  if (--entry.opens > 0) return;
  open_.erase(id);
  file->set_open(false);

  Shared leaving;
  if (!store_->has_name(id)) {
    leaving = forget(id);
  } else {
    entry.closed_as = ++closings_;
    idle_[closings_] = idle_in_[0][closings_] = idle_in_[1][closings_] = file;
    const Shared oldest = idle_.begin()->second;
    if (idle_.size() > store_->max_idle_files() && !oldest->changed())
      leaving = forget(oldest->id());
  }
  lock.unlock();
  retire(leaving);
}

std::shared_ptr<CachedFile> OpenFiles::find(FileId id) const {
  const std::lock_guard guard(*mutex_);
  const auto known = entries_.find(id);
  return known != entries_.end() ? known->second.file : nullptr;
}

void OpenFiles::displace(FilePath path, const std::function<void()>& change) {
  std::unique_lock lock(*mutex_);
  FileId id = 0;
  try {
    id = store_->stat(path).id;
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): `change` tells, if it matters
  }
  change();
  const auto known = entries_.find(id);
  if (known == entries_.end() || known->second.opens > 0 || store_->has_name(id)) return;
  const Shared leaving = forget(id);
  lock.unlock();
  retire(leaving);
}

std::vector<OpenFiles::Shared> OpenFiles::all() const {
  std::vector<Shared> files;
  const std::lock_guard guard(*mutex_);
  files.reserve(entries_.size());
  for (const auto& [key, file] : idle_) files.push_back(file);
  for (const auto& [id, file] : open_) files.push_back(file);
  return files;
}

void OpenFiles::flush_all() {
  FirstFailure failure;
  for (const Shared& file : all()) failure.attempt([&] { file->flush(true); });
  failure.rethrow();
}

CacheStats OpenFiles::stats() {
  const Tally& tally = caches_.tally();
  const auto held = [this](Tier tier) {
    const FramePool& pool = caches_.pool(tier);
    return std::uint64_t{pool.frames() - pool.free_frames()} * kPageBytes;
  };
  CacheStats stats{tally.host_hits, tally.device_hits, tally.misses,       tally.prefetched,
                   tally.promoted,  tally.evicted,     tally.written_back, tally.switched_writes,
                   tally.stalls,    held(Tier::kHost), held(Tier::kDevice)};
  for (const Shared& file : all()) stats.host_hits += file->host_hits();
  return stats;
}

void OpenFiles::close() {
  if (!barrier_.close(clock_)) return;
  prefetchers_.cancel();
  evictor_.stop();
  FirstFailure failure;
  failure.attempt([this] { flush_all(); });
  for (const Shared& file : all()) failure.attempt([&] { retire(forget(file->id())); });
  open_.clear();
  failure.attempt([this] { store_->shut_down(); });
  store_.reset();
  caches_.release();
  failure.rethrow();
}

// The next two are called with the mutex held.
void OpenFiles::leave_idle(Entry& entry) {
  for (auto& idle : idle_in_) idle.erase(entry.closed_as);
  idle_.erase(std::exchange(entry.closed_as, 0));
}

OpenFiles::Shared OpenFiles::forget(FileId id) {
  Entry& entry = entries_.at(id);
  leave_idle(entry);
  Shared file = std::move(entry.file);
  entries_.erase(id);
  return file;
}

void OpenFiles::retire(const Shared& file) {
  if (!file) return;
  file->discard();
  store_->close(file->id());
}

Victims OpenFiles::victims(Tier tier) {
  Victims found;
  const std::lock_guard guard(*mutex_);
  auto& idle = idle_in_[side(tier)];
  for (auto next = idle.begin(); next != idle.end() && found.closed.size() < kClosedVictims;) {
    if (next->second->absent_from(tier)) {
      next = idle.erase(next);
    } else {
      found.closed.push_back((next++)->second);
    }
  }
  for (const auto& [id, file] : open_) found.open.push_back(file);
  return found;
}

Handle::Handle(std::shared_ptr<OpenFiles> files, FilePath path, OpenMode mode)
    : files_(std::move(files)),
      base_(path.base),
      path_(path.text),
      mode_(mode),
      streams_(files_->read_ahead()),
      file_(files_->open(path, mode)) {}

Handle::~Handle() {
  const CloseBarrier::Pass pass(files_->barrier());
  try {
    if (pass) files_->release(file_, mode_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next sync meets it again
  }
}

CachedFile& Handle::writable() const {
  if (mode_ == OpenMode::kRead) throw FileError(EBADF, path_);
  return *file_;
}

}  // namespace omniflash::cache
