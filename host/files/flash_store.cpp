#include <atomic>
#include <exception>
#include <utility>

#include "host/files/flash_io.hpp"
#include "host/files/flash_names.hpp"
#include "host/files/stores.hpp"
#include "host/files/timestamp.hpp"

namespace omniflash {
namespace files {
namespace {

using Stretch = ExtentMap::Stretch;

class FlashStore final : public FlashNames {
 public:
  FlashStore(Clock& clock, Device& device, FlashOptions options)
      : FlashNames(clock, device),
        device_(device),
        io_(device, options.copy_bytes_per_ns),
        persist_(std::move(options.persist)),
        require_room_(std::move(options.require_room)) {
    if (options.read_only) volume().refuse_changes();
  }

  void reserve(FileId file, std::uint64_t first_page, std::uint64_t pages) override {
    auto lock = volume().lock_for_change();
    if (try_reserve(file, first_page, pages)) return;
    lock.unlock();
    volume().begin_use();
    volume().commit();  // which makes freed pages usable
    lock.lock();
    if (!try_reserve(file, first_page, pages)) throw FileError(ENOSPC, opened(file).path);
  }

  void allocate(FileId file, std::uint64_t first_page, std::uint64_t pages) override {
    volume().begin_use();
    reserve(file, first_page, pages);
    std::vector<ExtentRecord> added;
    auto lock = volume().lock_for_change();
    catalog().at(file).extents.for_each_stretch(first_page, pages, [&](const Stretch& part) {
      if (!part.flash_page) fill_hole(file, part, added);
    });
    lock.unlock();
    std::vector<PageRange> taken;
    taken.reserve(added.size());
    for (const ExtentRecord& extent : added) taken.push_back({extent.flash_page, extent.pages});
    // A free page may hold what a failed write left there.
    log_after([&] { device_.trim(taken); }, added);
  }

  void punch(FileId file, std::uint64_t first_page, std::uint64_t pages) override {
    const auto lock = volume().lock_for_change();
    volume().withdraw(opened(file).reserved.erase({first_page, pages}));
    volume().log(PunchRecord{file, first_page, pages});
  }

  bool holds(FileId file, std::uint64_t page) override {
    const auto lock = volume().lock();
    return catalog().at(file).extents.at(page, 1).flash_page.has_value();
  }

  void shrink(FileId file, std::uint64_t size) override {
    auto lock = volume().lock_for_change();
    const std::uint64_t pages = pages_for(size);
    volume().withdraw(opened(file).reserved.erase({pages, pages_for(kMaxFileBytes)}));
    const Inode& inode = catalog().at(file);
    if (inode.extents.end_page() > pages) volume().log(CutRecord{file, pages});
    if (size >= inode.attributes.size) return;
    InodeRecord attributes = inode.attributes;
    attributes.size = size;
    restate(attributes, timestamp_ns());
    lock.unlock();
    // The rest of the last page may be overwritten next, and must not come back as the old data.
    if (size % kPageBytes != 0) volume().commit();
  }

  void grow(FileId file, std::uint64_t size, std::int64_t modified_ns) override {
    const auto lock = volume().lock_for_change();
    InodeRecord attributes = catalog().at(file).attributes;
    attributes.size = std::max(attributes.size, size);
    attributes.modified_ns = modified_ns;
    restate(attributes, modified_ns);
  }

  void read(FileId file, std::span<const HostRun> runs) override {
    io_.move(SegmentKind::kLoad, locate(file, runs));
  }

  void read(FileId file, std::span<const CardRun> runs) override {
    io_.move(SegmentKind::kLoad, locate(file, runs));
  }

  void plan_read(FileId file, const CardRun& run, std::size_t max_segments,
                 std::vector<Segment>& segments) override {
    const std::vector<CardRun> on_flash = locate(file, std::span(&run, 1));
    const std::vector<Segment> loads = FlashIo::segments(SegmentKind::kLoad, on_flash);
    if (loads.size() > max_segments) return io_.move(SegmentKind::kLoad, on_flash);
    segments.insert(segments.end(), loads.begin(), loads.end());
  }

  void write(FileId file, std::span<const HostRun> runs, std::uint64_t /*file_size*/) override {
    write_runs(file, runs);
  }

  void write(FileId file, std::span<const CardRun> runs, std::uint64_t /*file_size*/) override {
    write_runs(file, runs);
  }

  void commit() override { volume().commit(); }

  void sync(FileId /*file*/) override { sync(); }

  void sync() override {
    volume().commit();
    flush();
  }

  void shut_down() override {
    if (volume().shut_down()) flush();
  }

 private:
  void flush() {
    device_.flush();
    if (persist_) persist_();
  }

  // With the lock held.
  bool try_reserve(FileId file, std::uint64_t first_page, std::uint64_t pages) {
    const ExtentMap& extents = catalog().at(file).extents;
    RangeSet& reserved = opened(file).reserved;
    std::uint64_t needed = 0;
    extents.for_each_stretch(first_page, pages, [&](const Stretch& part) {
      if (!part.flash_page) needed += part.pages - reserved.count_in({part.first_page, part.pages});
    });
    if (needed == 0) return true;
    if (!volume().promise(needed)) return false;
    extents.for_each_stretch(first_page, pages, [&](const Stretch& part) {
      if (!part.flash_page) reserved.insert({part.first_page, part.pages});
    });
    return true;
  }

  // Clears the memory of holes, and returns the rest by its pages on flash.
  template <typename Address>
  std::vector<PageRun<Address>> locate(FileId file, std::span<const PageRun<Address>> runs) {
    std::vector<PageRun<Address>> on_flash;
    std::vector<PageRun<Address>> holes;
    {
      const auto lock = volume().lock();
      const ExtentMap& extents = catalog().at(file).extents;
      for (const PageRun<Address>& run : runs) {
        extents.for_each_stretch(run.first_page, run.pages, [&](const Stretch& part) {
          append_run(part.flash_page ? on_flash : holes,
                     {part.flash_page.value_or(part.first_page), part.pages,
                      run.address + (part.first_page - run.first_page) * kPageBytes});
        });
      }
    }
    for (const PageRun<Address>& hole : holes) io_.clear(hole.address, hole.pages);
    return on_flash;
  }

  // With the lock held. Finds flash for a hole, next to the page before it if it can.
  void fill_hole(FileId file, Stretch hole, std::vector<ExtentRecord>& added) {
    opened(file).reserved.erase({hole.first_page, hole.pages});
    std::optional<std::uint64_t> goal;
    if (hole.first_page > 0)
      goal = catalog().at(file).extents.at(hole.first_page - 1, 1).flash_page;
    if (goal) ++*goal;
    if (!added.empty() && added.back().first_page + added.back().pages == hole.first_page) {
      goal = added.back().flash_page + added.back().pages;
    }
    while (hole.pages > 0) {
      const PageRange flash = volume().allocate(std::exchange(goal, std::nullopt), hole.pages);
      added.push_back({file, hole.first_page, flash.pages, flash.first_page});
      hole = {hole.first_page + flash.pages, hole.pages - flash.pages, {}};
    }
  }

  template <typename Address>
  void write_runs(FileId file, std::span<const PageRun<Address>> runs) {
    // A write that timed out may still land, on top of any that came after it.
    if (write_abandoned_ && device_.stalled())
      throw FileError(EIO, "the device has stopped answering");
    volume().begin_use();
    std::uint64_t all_pages = 0;
    for (const PageRun<Address>& run : runs) all_pages += run.pages;
    if (require_room_) require_room_(all_pages * kPageBytes);
    std::vector<PageRun<Address>> on_flash;
    std::vector<ExtentRecord> added;
    auto lock = volume().lock_for_change();
    for (const PageRun<Address>& run : runs) {
      if (!try_reserve(file, run.first_page, run.pages)) throw FileError(ENOSPC, opened(file).path);
    }
    for (const PageRun<Address>& run : runs) {
      const auto add = [&](std::uint64_t page, std::uint64_t pages, std::uint64_t flash_page) {
        append_run(on_flash,
                   {flash_page, pages, run.address + (page - run.first_page) * kPageBytes});
      };
      catalog().at(file).extents.for_each_stretch(
          run.first_page, run.pages, [&](const Stretch& part) {
            if (part.flash_page) return add(part.first_page, part.pages, *part.flash_page);
            const std::size_t before = added.size();
            fill_hole(file, part, added);
            for (const ExtentRecord& extent : std::span(added).subspan(before)) {
              add(extent.first_page, extent.pages, extent.flash_page);
            }
          });
    }
    lock.unlock();
    log_after([&] { io_.move(SegmentKind::kStore, on_flash); }, added);
  }

  // Without the lock. New extents count once `fill` has given them their contents.
  void log_after(const std::function<void()>& fill, const std::vector<ExtentRecord>& added) {
    std::exception_ptr error;
    try {
      fill();
    } catch (const std::exception&) {
      error = std::current_exception();
      if (device_.stalled()) write_abandoned_ = true;
    }
    const auto lock = volume().lock();
    for (const ExtentRecord& extent : added) {
      if (error) {
        volume().give_back({extent.flash_page, extent.pages});
        opened(extent.id).reserved.insert({extent.first_page, extent.pages});
      } else {
        volume().log(extent);
      }
    }
    if (error) std::rethrow_exception(error);
  }

  Device& device_;
  FlashIo io_;
  std::function<void()> persist_;
  std::function<void(std::uint64_t)> require_room_;
  std::atomic<bool> write_abandoned_ = false;
};

}  // namespace
}  // namespace files

void format_flash_store(Clock& /*clock*/, Device& device) {
  std::vector<std::byte> snapshot;
  files::encode(files::new_inode(files::kRootId, {FileKind::kDirectory}, nullptr), snapshot);
  files::Journal::format(device, snapshot);
}

std::unique_ptr<Store> open_flash_store(Clock& clock, Device& device, FlashOptions options) {
  return std::make_unique<files::FlashStore>(clock, device, std::move(options));
}

}  // namespace omniflash
