#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

#include "driver/base/output_file.hpp"
#include "driver/device.hpp"
#include "host/files/directory_names.hpp"
#include "host/files/disk_file.hpp"
#include "host/files/mapped_range.hpp"
#include "host/files/stores.hpp"
#include "host/files/timestamp.hpp"
#include "host/files/writer_lock.hpp"

namespace omniflash {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_kind(const struct stat& status, std::string_view path) {
  if (S_ISDIR(status.st_mode)) throw FileError(EISDIR, path);
  throw InputError(
      fmt::format("{}: not a regular file; pipes and devices cannot be used here", path));
}

class DirectoryStore final : public DirectoryNames {
 public:
  DirectoryStore(Clock& clock, Device* device, DirectoryOptions options)
      : DirectoryNames(clock, options.root),
        clock_(clock),
        device_(device),
        options_(std::move(options)),
        mutex_(clock.make_mutex()) {}

  FileInfo open(FilePath place, OpenMode mode) override {
    const std::string_view path = place.text;
    std::string located = locate(place);
    std::optional<OutputFile> draft;
    const bool writable = mode != OpenMode::kRead;
    const bool create = mode == OpenMode::kCreate || mode == OpenMode::kCreateNew;
    const int flags = O_CLOEXEC | O_NONBLOCK | (writable ? O_RDWR : O_RDONLY) |
                      (create ? O_CREAT : 0) | (create && mode != OpenMode::kCreate ? O_EXCL : 0);
    if (mode == OpenMode::kDraft) {
      as_file_operation(path, [&] { draft.emplace(located); });
      located = draft->path();
    }
    FileDescriptor opened(checked(::open(located.c_str(), flags, DEFFILEMODE), path));
    std::error_code ignored;
    struct stat status{};
    checked(fstat(opened.get(), &status), path);
    if (!S_ISREG(status.st_mode)) refuse_kind(status, path);
    if (create) syncs().owe_parent(fs::canonical(located, ignored));

    const std::lock_guard guard(*mutex_);
    std::unique_ptr<WriterLock> writing;
    FileId id = current_id(status);
    if (writable && (id == 0 || !files_.at(id).writing)) {
      writing = std::make_unique<WriterLock>(opened.get(), path);
      checked(fstat(opened.get(), &status), path);  // the last writer may only just have left
      id = current_id(status);
    }
    if (id == 0) id = ids_[key_of(status)] = ++last_id_;
    Open& file = files_.try_emplace(id, path, clock_, status).first->second;
    if (writing) file.writing = std::move(writing);
    file.disk.adopt(std::move(opened), located, writable, options_.direct);
    if (draft) file.draft = std::move(draft);
    ++file.opens;
    return describe(status, id);
  }

  void close(FileId id) override {
    std::unique_lock lock(*mutex_);
    Open& file = files_.at(id);
    if (--file.opens > 0) return;
    if (!file.outdated) ids_.erase(file.key);
    const auto owner = files_.extract(id);
    lock.unlock();
    if (!file.draft && file.unsynced) sync_data(file);  // the last chance
  }

  void stop_writing(FileId id) override {
    const std::lock_guard guard(*mutex_);
    Open& file = files_.at(id);
    if (!file.writing) return;
    file.times = times_of(file.disk.status());
    file.writing.reset();
  }

  using DirectoryNames::stat;
  FileInfo stat(FileId id) override { return describe(find(id).disk.status(), id); }

  bool has_name(FileId id) override {
    const std::lock_guard guard(*mutex_);
    const Open& file = files_.at(id);
    return !file.draft && file.disk.status().st_nlink > 0;
  }

  std::size_t max_idle_files() const override { return 64; }  // each holds up to four descriptors

  void publish(FileId id, const Readers& readers) override {
    Open& file = find(id);
    sync_data(file);
    const std::lock_guard guard(*mutex_);
    if (!file.draft) throw FileError(EINVAL, "only a draft can be published");
    as_file_operation(file.draft->destination().native(), [&] { file.draft->publish(readers); });
    syncs().owe_parent(file.draft->destination());
    file.draft.reset();
    file.copied_away = file.disk.status().st_nlink == 0;
  }

  void reserve(FileId id, std::uint64_t first_page, std::uint64_t pages) override {
    const Open& file = find(id);
    if (file.copied_away) throw FileError(ESTALE, "a draft that was published as a copy");
    file.disk.reserve(first_page * kPageBytes, pages * kPageBytes);
  }

  void allocate(FileId id, std::uint64_t first_page, std::uint64_t pages) override {
    reserve(id, first_page, pages);
    find(id).unsynced = true;
  }

  void punch(FileId id, std::uint64_t first_page, std::uint64_t pages) override {
    Open& file = find(id);
    file.disk.punch(first_page * kPageBytes, pages * kPageBytes);
    file.unsynced = true;
  }

  bool holds(FileId id, std::uint64_t page) override { return page < pages_for(stat(id).size); }

  void shrink(FileId id, std::uint64_t size) override {
    Open& file = find(id);
    const std::lock_guard guard(*file.growing);
    file.require_own_size();
    file.resize(std::min(size, file.size.load()));
    file.unsynced = true;
  }

  void grow(FileId id, std::uint64_t size, std::int64_t /*modified_ns*/) override {
    Open& file = find(id);
    const std::lock_guard guard(*file.growing);
    file.require_own_size();
    if (size > file.size) file.resize(size);
    file.unsynced = true;
  }

  void read(FileId id, std::span<const HostRun> runs) override {
    const Nanos crossed_at = cross_link(runs, to_host_until_);
    read_disk(id, runs);
    if (crossed_at > clock_.now()) clock_.sleep_until(crossed_at);
  }

  void write(FileId id, std::span<const HostRun> runs, std::uint64_t file_size) override {
    const Nanos crossed_at = cross_link(runs, from_host_until_);
    write_disk(id, runs, file_size);
    if (crossed_at > clock_.now()) clock_.sleep_until(crossed_at);
  }

  void read_disk(FileId id, std::span<const HostRun> runs) {
    const Open& file = find(id);
    transfer(runs, [&](std::span<const HostRun> joined) {
      if (file.disk.read(joined, file.size)) return;
      const std::lock_guard guard(*file.growing);  // we may be cutting it ourselves
      file.require_own_size();
    });
  }

  void write_disk(FileId id, std::span<const HostRun> runs, std::uint64_t file_size) {
    Open& file = find(id);
    transfer(runs, [&](std::span<const HostRun> joined) {
      // A write that lengthens the file must not fall between grow's look and its cut.
      std::unique_lock lock(*file.growing);
      const std::uint64_t end = (joined.back().first_page + joined.back().pages) * kPageBytes;
      file.require_own_size();
      if (end <= file.size) lock.unlock();
      const auto note_size = [&] {
        if (lock) file.size = file.disk.status().st_size;
        file.unsynced = true;
      };
      try {
        file.disk.write(joined, file_size);
      } catch (const FileError&) {
        note_size();  // a part may have arrived
        throw;
      }
      note_size();
    });
  }

  // In simulated time every read takes the drive's time.
  bool in_memory(FileId id, std::uint64_t offset, std::uint64_t bytes) override {
    return !clock_.simulated() && find(id).disk.in_memory(offset, bytes);
  }

  bool use_in_place(FileId id, std::uint64_t offset, std::uint64_t bytes,
                    const MappedUse& use) override {
    const DiskFile& disk = find(id).disk;
    // A cut inside the last page raises no signal.
    return use_mapped(disk.descriptor(), offset, bytes, use) &&
           static_cast<std::uint64_t>(disk.status().st_size) >= offset + bytes;
  }

  // The drive's DMA reaches card memory directly where the card exposes it.
  bool relays_card_runs() const override { return device_->transport().peer_memory().empty(); }

  void read(FileId id, std::span<const CardRun> runs) override {
    read_disk(id, window(runs));
    if (!relays_card_runs()) return;
    for (const CardRun& run : runs)
      device_->transport().to_device(run.address, run.pages * kPageBytes);
  }

  void write(FileId id, std::span<const CardRun> runs, std::uint64_t file_size) override {
    if (relays_card_runs()) {
      for (const CardRun& run : runs) {
        device_->transport().from_device(run.address, run.pages * kPageBytes);
      }
    }
    write_disk(id, window(runs), file_size);
  }

  void plan_read(FileId id, const CardRun& run, std::size_t /*max_segments*/,
                 std::vector<Segment>& /*segments*/) override {
    read(id, std::span(&run, 1));
  }

  void sync(FileId id) override {
    sync_data(find(id));
    syncs().settle();
  }

  void sync() override {
    {
      const std::lock_guard guard(*mutex_);
      for (auto& [id, file] : files_) {
        if (file.unsynced) sync_data(file);
      }
    }
    syncs().settle();
  }

  void shut_down() override { sync(); }

 private:
  using Key = std::pair<dev_t, ino_t>;
  using Times = std::pair<std::int64_t, std::int64_t>;
  static Key key_of(const struct stat& status) { return {status.st_dev, status.st_ino}; }
  // A program can put the modification time back, as `cp -p` does, but never the change time.
  static Times times_of(const struct stat& status) {
    return {to_nanos(status.st_mtim), to_nanos(status.st_ctim)};
  }

  struct Open {
    Open(std::string_view name, Clock& clock, const struct stat& status)
        : disk(std::string(name)),
          growing(clock.make_mutex()),
          key(key_of(status)),
          size(status.st_size),
          times(times_of(status)) {}

    // Both need `growing`. A program that takes no lock may have appended, and what we
    // wrote back would land on top of that. Or it may have cut what we would then read as zeros.
    void require_own_size() const {
      if (!outdated && static_cast<std::uint64_t>(disk.status().st_size) == size) return;
      throw FileError(ESTALE, disk.name() + ": another program changed it while it was open here");
    }
    void resize(std::uint64_t wanted) {
      disk.resize(wanted);
      size = wanted;
    }

    DiskFile disk;
    std::unique_ptr<Mutex> growing;
    Key key;
    std::atomic<std::uint64_t> size;  // as we found or made it
    Times times;                      // the same, unless we are writing
    std::unique_ptr<WriterLock> writing;
    std::atomic<bool> outdated = false;  // its key now belongs to a newer id
    unsigned opens = 0;
    std::optional<OutputFile> draft;
    std::atomic<bool> copied_away = false;
    std::atomic<bool> unsynced = false;
  };

  template <typename Step>
  static void as_file_operation(std::string_view path, const Step& step) {
    try {
      step();
    } catch (const fs::filesystem_error& error) {
      throw FileError(error.code().value(), path);
    }
  }

  void sync_data(Open& file) {
    const std::lock_guard guard(*file.growing);
    file.unsynced = false;
    syncs().sync_now(file.disk.descriptor(), file.disk.name());
  }

  FileId id_of(const struct stat& status) override {
    const std::lock_guard guard(*mutex_);
    return current_id(status);
  }

  // With the mutex held. A file that another program has changed gives up its id and its lock.
  FileId current_id(const struct stat& status) {
    const auto known = ids_.find(key_of(status));
    if (known == ids_.end()) return 0;
    Open& file = files_.at(known->second);
    const std::lock_guard guard(*file.growing);
    const struct stat now = file.disk.status();  // we may have written since `status`
    const bool same_size = static_cast<std::uint64_t>(now.st_size) == file.size;
    if (same_size && (file.writing || times_of(now) == file.times)) return known->second;
    file.outdated = true;
    file.writing.reset();
    ids_.erase(known);
    return 0;
  }

  void accept_changes(FileId id) override {
    const std::lock_guard guard(*mutex_);
    const auto file = files_.find(id);
    if (file != files_.end()) file->second.times = times_of(file->second.disk.status());
  }

  Open& find(FileId id) {
    const std::lock_guard guard(*mutex_);
    return files_.at(id);
  }

  std::vector<HostRun> window(std::span<const CardRun> runs) const {
    std::span<std::byte> memory = device_->transport().peer_memory();
    if (memory.empty()) memory = device_->transport().memory();
    std::vector<HostRun> mapped;
    for (const CardRun& run : runs)
      mapped.push_back({run.first_page, run.pages, &memory[run.address]});
    return mapped;
  }

  // Runs that follow each other in the file make one transfer, wherever they lie in memory.
  template <typename Move>
  void transfer(std::span<const HostRun> runs, const Move& move) {
    Nanos done_at = 0;
    while (!runs.empty()) {
      std::size_t count = 1;
      std::uint64_t pages = runs[0].pages;
      while (count < runs.size() && runs[count].first_page == runs[0].first_page + pages) {
        pages += runs[count++].pages;
      }
      move(runs.first(count));
      done_at = std::max(done_at, schedule(pages * kPageBytes));
      runs = runs.subspan(count);
    }
    if (done_at > 0) clock_.sleep_until(done_at);
  }

  // When one direction of the link, which is busy until `until`, has carried these too.
  Nanos cross_link(std::span<const HostRun> runs, Nanos& until) const {
    if (!clock_.simulated() || options_.link_gb_per_s == 0) return 0;
    double bytes = 0;
    for (const HostRun& run : runs) bytes += static_cast<double>(run.pages * kPageBytes);
    return until =
               std::max(until, clock_.now()) + static_cast<Nanos>(bytes / options_.link_gb_per_s);
  }

  // The curve is for one transfer at a time. Several overlap their latency, and share the rate that
  // the drive reaches on very long ones.
  Nanos schedule(std::uint64_t bytes) {
    if (!clock_.simulated() || !options_.transfer_ns) return 0;
    constexpr std::uint64_t kLongBytes = std::uint64_t{1} << 30U;
    const double ns_per_byte = static_cast<double>(options_.transfer_ns(kLongBytes)) / kLongBytes;
    const Nanos now = clock_.now();
    busy_until_ = std::max(busy_until_, now) + static_cast<Nanos>(ns_per_byte * bytes);
    return std::max(busy_until_, now + options_.transfer_ns(bytes));
  }

  Clock& clock_;
  Device* device_;
  DirectoryOptions options_;
  // Only fibres use these three.
  Nanos busy_until_ = 0;
  Nanos to_host_until_ = 0;
  Nanos from_host_until_ = 0;
  std::unique_ptr<Mutex> mutex_;
  std::map<Key, FileId> ids_;
  std::map<FileId, Open> files_;
  FileId last_id_ = 0;
};

}  // namespace

std::unique_ptr<Store> open_directory_store(Clock& clock, Device* device,
                                            DirectoryOptions options) {
  return std::make_unique<DirectoryStore>(clock, device, std::move(options));
}

}  // namespace omniflash
