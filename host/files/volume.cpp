#include "host/files/volume.hpp"

#include <exception>
#include <utility>

namespace omniflash::files {
namespace {

constexpr std::size_t kMaxWaitingBytes = 256U << 10U;

[[noreturn]] void throw_read_only(const std::string& failure) {
  throw FileError(EROFS, "the journal could not be written (" + failure + ")");
}

}  // namespace

Volume::Volume(Clock& clock, Device& device)
    : device_(device),
      committing_(clock.make_mutex()),
      mutex_(clock.make_mutex()),
      journal_(device) {
  journal_.replay([this](std::span<const std::byte> records) {
    while (!records.empty()) catalog_.apply(decode(records), freed_);
    freed_.clear();
  });
  untrimmed_ = catalog_.in_use();
  check_tree();
  find_free_space();
  drop_leftovers();
}

void Volume::check_tree() const {
  if (!catalog_.at(kRootId).is_directory()) throw_damaged("its root is not a directory");
  std::size_t unreached = 0;
  for (const auto& [id, inode] : catalog_.inodes()) unreached += inode.names;
  for (std::vector<FileId> open{kRootId}; !open.empty();) {
    const Inode& inode = catalog_.at(open.back());
    open.pop_back();
    unreached -= inode.children.size();
    for (const auto& [name, child] : inode.children) open.push_back(child);
  }
  if (unreached != 0) throw_damaged("some names cannot be reached from its root");
}

void Volume::find_free_space() {
  free_.insert(journal_.data_pages());
  for (const auto& [id, inode] : catalog_.inodes()) {
    for (const ExtentMap::Extent& extent : inode.extents.all()) {
      if (free_.erase(extent.flash) != extent.flash.pages) {
        throw_damaged("two files share a page, or an extent lies outside the data area");
      }
    }
  }
}

// Drafts, files that were unlinked while open, and pages that were written past a recorded size.
// The records wait for the first change, so that a reader writes nothing.
void Volume::drop_leftovers() {
  std::vector<Record> records;
  for (const auto& [id, inode] : catalog_.inodes()) {
    const std::uint64_t pages = pages_for(inode.attributes.size);
    if (inode.names == 0 && id != kRootId) {
      records.emplace_back(DropRecord{id});
    } else if (inode.extents.end_page() > pages) {
      records.emplace_back(CutRecord{id, pages});
    }
  }
  for (const Record& record : records) append(record);
}

std::unique_lock<Mutex> Volume::lock_for_change() {
  if (read_only_) throw FileError(EROFS, "the image is open only for reading");
  std::unique_lock held = lock();
  if (waiting_.size() > kMaxWaitingBytes) {
    held.unlock();
    commit();
    held.lock();
  }
  if (failure_) throw_read_only(*failure_);
  return held;
}

void Volume::log(const Record& record) {
  changed_ = true;
  if (!catalog_.in_use()) append(UseRecord{1});
  append(record);
}

void Volume::note_access(FileId id, std::int64_t accessed_ns) {
  catalog_.apply(TimesRecord{id, accessed_ns, catalog_.at(id).times.changed_ns}, freed_);
  accessed_.insert(id);
}

void Volume::append(const Record& record) {
  const std::size_t before = freed_.size();
  catalog_.apply(record, freed_);
  for (const PageRange& range : std::span(freed_).subspan(before)) freeing_pages_ += range.pages;
  encode(record, waiting_);
}

// A snapshot has room for one extent to every page, so writing data never needs this check.
void Volume::require_name_bytes(std::uint64_t bytes, std::string_view path) const {
  const std::uint64_t fixed =
      encoded_bytes(UseRecord{}) + journal_.data_pages().pages * encoded_bytes(ExtentRecord{});
  if (fixed + catalog_.name_bytes() + bytes > journal_.max_snapshot_bytes()) {
    throw FileError(ENOSPC, path);
  }
}

Space Volume::space() const {
  return {journal_.data_pages().pages * kPageBytes,
          (free_.count() + freeing_pages_ - promised_) * kPageBytes};
}

bool Volume::promise(std::uint64_t pages) {
  if (promised_ + pages > free_.count()) return false;
  promised_ += pages;
  return true;
}

PageRange Volume::allocate(std::optional<std::uint64_t> goal, std::uint64_t pages) {
  const bool at_goal = goal && free_.count_in({*goal, 1}) > 0;
  const PageRange taken = free_.take(at_goal ? *goal : cursor_, pages);
  if (!at_goal || taken.first_page == cursor_) cursor_ = taken.first_page + taken.pages;
  promised_ -= taken.pages;
  return taken;
}

void Volume::give_back(PageRange range) { promised_ += free_.insert(range); }

void Volume::commit() {
  const std::lock_guard committing(*committing_);
  std::unique_lock held = lock();
  if (failure_) throw_read_only(*failure_);
  if (waiting_.empty() || !changed_) return;
  for (const FileId id : std::exchange(accessed_, {})) {
    if (catalog_.inodes().contains(id)) encode(catalog_.at(id).times, waiting_);
  }
  const bool checkpoint = !journal_.should_append(waiting_.size());
  std::vector<std::byte> records = std::exchange(waiting_, {});
  if (checkpoint) records = catalog_.snapshot(journal_.max_snapshot_bytes());
  RangeSet trims = std::exchange(untrimmed_, false) ? free_ : RangeSet();
  const std::vector<PageRange> freed = std::exchange(freed_, {});
  for (const PageRange& range : freed) trims.insert(range);
  held.unlock();

  std::exception_ptr error;
  std::optional<std::string> failure;
  try {
    checkpoint ? journal_.checkpoint(records) : journal_.append(records);
    device_.trim(trims.ranges());
  } catch (const std::exception& thrown) {
    error = std::current_exception();
    failure = thrown.what();
  }
  held.lock();
  // What the journal holds after a failure is unknown until it is replayed.
  failure_ = failure;
  if (error) std::rethrow_exception(error);
  for (const PageRange& range : freed) freeing_pages_ -= free_.insert(range);
  use_committed_ = true;
}

void Volume::begin_use() {
  if (use_committed_) return;
  {
    const std::unique_lock held = lock_for_change();
    log(UseRecord{1});
  }
  commit();
}

bool Volume::shut_down() {
  commit();
  if (!use_committed_) return false;
  {
    const std::unique_lock held = lock();
    append(UseRecord{0});
  }
  commit();
  return true;
}

}  // namespace omniflash::files
