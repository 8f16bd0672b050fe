#include "host/runtime/cache/open_files.hpp"

#include <exception>
#include <mutex>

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

std::shared_ptr<CachedFile> OpenFiles::open(std::string_view path, OpenMode mode) {
  std::unique_lock lock(*mutex_);
  const FileInfo info = store_->open(path, mode);
  Shared stale;
  if (const auto known = entries_.find(info.id); known != entries_.end()) {
    Entry& entry = known->second;
    // Another program may have changed a file of a directory store while it was closed.
    if (entry.opens == 0 && !entry.file->changed() &&
        (entry.when_closed.size != info.size ||
         entry.when_closed.modified_ns != info.modified_ns)) {
      stale = forget(info.id);
    } else {
      leave_idle(entry);
      store_->close(info.id);
    }
  }
  Entry& entry = entries_[info.id];
  if (!entry.file) {
    const Context context{clock_, gate_, *store_, caches_, staging_, prefetchers_};
    entry.file = std::make_shared<CachedFile>(context, info);
  }
  ++entry.opens;
  Shared file = open_[info.id] = entry.file;
  file->set_open(true);
  lock.unlock();
  retire(stale);
  return file;
}

void OpenFiles::release(const std::shared_ptr<CachedFile>& file) {
  const FileId id = file->id();
  std::unique_lock lock(*mutex_);
  Entry& entry = entries_.at(id);
  // Pages that cannot be written stay dirty, and sync reports them.
  for (bool failed = false;
       entry.opens == 1 && !failed && file->changed() && store_->has_name(id);) {
    lock.unlock();
    try {
      file->flush();
    } catch (const Error&) {
      failed = true;
    }
    lock.lock();
  }
  if (--entry.opens > 0) return;
  open_.erase(id);
  file->set_open(false);

  Shared leaving;
  if (!store_->has_name(id)) {
    leaving = forget(id);
  } else {
    entry.closed_as = ++closings_;
    idle_[closings_] = idle_in_[0][closings_] = idle_in_[1][closings_] = file;
    entry.when_closed = store_->stat(id);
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

void OpenFiles::displace(std::string_view path, const std::function<void()>& change) {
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
  if (!gate_.close(clock_)) return;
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

Handle::Handle(std::shared_ptr<OpenFiles> files, std::string_view path, OpenMode mode)
    : files_(std::move(files)),
      path_(path),
      mode_(mode),
      streams_(files_->read_ahead()),
      file_(files_->open(path, mode)) {}

Handle::~Handle() {
  const Gate::Pass pass(files_->gate());
  try {
    if (pass) files_->release(file_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next sync meets it again
  }
}

CachedFile& Handle::writable() const {
  if (mode_ == OpenMode::kRead) throw FileError(EBADF, path_);
  return *file_;
}

}  // namespace omniflash::cache
