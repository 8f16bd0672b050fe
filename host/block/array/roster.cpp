#include "host/block/array/roster.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <mutex>
#include <random>
#include <utility>

namespace omniflash::array {
namespace {

std::uint64_t random_word() {
  std::random_device device;
  return std::uint64_t{device()} << 32U | device();
}

using Failures = std::array<std::optional<std::string>, kMaxDrives>;

Failures attempt(WorkerPool& workers, const View& view, DriveSet drives,
                 const Roster::Change& change) {
  Failures failures;
  for_each_drive(workers, drives & view.present, [&](unsigned position) {
    try {
      change(position, *view.drives[position]);
    } catch (const std::exception& error) {
      failures[position] = error.what();
    }
  });
  return failures;
}

}  // namespace

Status status_of(const Assembly& assembly) {
  Status status{assembly.superblock};
  for (const Disk& member : assembly.members) {
    status.members.push_back({member.name, member.blocks != nullptr});
  }
  return status;
}

Roster::Roster(Clock& clock, WorkerPool& workers, Assembly assembly, const Options& options)
    : workers_(workers),
      options_(options),
      mutex_(clock.make_mutex()),
      status_(status_of(assembly)),
      behind_(assembly.behind) {
  for (unsigned position = 0; position < superblock_.drives; ++position) {
    now_.drives[position] = std::move(assembly.members[position].blocks);
    if (now_.drives[position]) now_.present |= only(position);
  }
  publish();
  if (assembly.is_new()) create();
}

// Zeros are their own parity, so a new array needs no first pass over its stripes.
void Roster::create() {
  const auto on_all = [&](const Change& step) {
    const Failures failures = attempt(workers_, now_, now_.present, step);
    for (unsigned position = 0; position < superblock_.drives; ++position) {
      if (!failures[position]) continue;
      throw Error(fmt::format("{}: {}", status_.members[position].name, *failures[position]));
    }
  };
  const auto label_of = [&](unsigned position) {
    Superblock label = superblock_;
    label.position = position;
    return encode(label);
  };
  superblock_.array_id = {random_word(), random_word()};
  superblock_.generation = kUnfinishedGeneration;
  superblock_.token = random_word();
  on_all([](unsigned, block::BlockDevice& drive) { drive.trim(0, drive.size_bytes()); });
  on_all([&](unsigned position, block::BlockDevice& drive) { drive.write(0, label_of(position)); });
  on_all([&](unsigned position, block::BlockDevice& drive) {
    Page found;
    drive.read(0, found);
    if (found != label_of(position)) throw Error("is one of the other drives, by another name");
  });
  commit();
}

std::shared_ptr<const View> Roster::view() const {
  const std::lock_guard lock(*mutex_);
  require_running();
  return published_;
}

std::shared_ptr<const View> Roster::view_to_change() {
  const std::lock_guard lock(*mutex_);
  begin_changes();
  return published_;
}

std::shared_ptr<const View> Roster::view_to_change(std::uint64_t first_stripe,
                                                   std::uint64_t end_stripe) {
  if (options_.barriers) return view_to_change();
  const std::lock_guard lock(*mutex_);
  require_running();
  const std::uint64_t size = superblock_.stripes_per_region();
  const RegionSet regions = ~RegionSet{0} << first_stripe / size &
                            ~RegionSet{0} >> (kRegions - 1 - (end_stripe - 1) / size);
  lately_changed_ |= regions;
  const bool news = (regions & ~superblock_.unflushed) != 0;
  if (news) superblock_.unflushed |= regions;
  if (news && changing_ && !(write_superblocks(now_.present) && flush_drives())) commit();
  begin_changes();
  return published_;
}

RegionSet Roster::take_quiet_regions() {
  const std::lock_guard lock(*mutex_);
  return ~std::exchange(lately_changed_, 0);
}

// A cut can fall between the drives, so a member that is one flush behind proves nothing. That all
// of them have it is said afterwards, and needs no flush of its own.
void Roster::flush(RegionSet quiet) {
  std::unique_lock lock(*mutex_);
  require_running();
  const bool changed = changed_.exchange(false);
  if (changed) {
    ++superblock_.flushes;
    if (!write_superblocks(now_.present)) commit();
  }
  const std::uint64_t number = superblock_.flushes;
  const auto view = published_;
  lock.unlock();
  change(*view, view->present, [](unsigned, block::BlockDevice& drive) { drive.flush(); });
  lock.lock();
  require_running();
  const RegionSet settled = changing_ ? superblock_.unflushed & quiet & ~lately_changed_ : 0;
  if (!changed && settled == 0) return;
  superblock_.common_flushes = std::max(superblock_.common_flushes, number);
  superblock_.unflushed &= ~settled;
  if (!write_superblocks(now_.present)) commit();
}

Status Roster::status() const {
  const std::lock_guard lock(*mutex_);
  return status_;
}

void Roster::change(const View& view, DriveSet drives, const Change& change) {
  const Failures failures = attempt(workers_, view, drives, change);
  if (std::ranges::all_of(failures, std::logical_not{})) return;
  const std::lock_guard lock(*mutex_);
  const DriveSet before = now_.present;
  for (unsigned position = 0; position < superblock_.drives; ++position) {
    if (failures[position] && now_.drives[position] == view.drives[position]) {
      drop(position, *failures[position]);
    }
  }
  require_running();
  if (now_.present != before) commit();
}

void Roster::fail(unsigned position) {
  const std::lock_guard lock(*mutex_);
  require_running();
  if (!has(now_.present, position)) return;
  if (((now_.missing | now_.rebuilding) & ~only(position)) != 0) {
    throw InputError(fmt::format("the array cannot spare {}, since another member is {}",
                                 status_.members[position].name,
                                 now_.missing != 0 ? "gone" : "still being rebuilt"));
  }
  drop(position, "taken out on request");
  commit();
}

unsigned Roster::vacate() {
  const std::lock_guard lock(*mutex_);
  require_running();
  if (now_.missing == 0) {
    throw InputError(
        "the array has all its members; first take one out with `omniflash array fail`");
  }
  begin_changes();
  return std::countr_zero(now_.missing);
}

void Roster::admit(unsigned position, const Disk& drive) {
  const std::lock_guard lock(*mutex_);
  require_running();
  status_.members[position] = {drive.name, true};
  now_.drives[position] = drive.blocks;
  now_.present |= only(position);
  superblock_.rebuilding = only(position);
  superblock_.rebuilt_stripes = 0;
  commit();
}

void Roster::note_rebuilt(const View& view, std::uint64_t stripes, bool save) {
  const std::lock_guard lock(*mutex_);
  require_running();
  const unsigned position = std::countr_zero(view.rebuilding);
  if (now_.drives[position] != view.drives[position]) return;
  const bool whole = stripes == superblock_.stripes;
  superblock_.rebuilt_stripes = whole ? 0 : stripes;
  if (whole) superblock_.rebuilding = 0;
  save || whole ? commit() : publish();
}

void Roster::close() {
  const std::lock_guard lock(*mutex_);
  if (!status_.failure.empty()) return;
  if (changing_) {
    // No drive may say that nothing is in flight before all have been flushed.
    if (!flush_drives()) commit();
    superblock_.dirty = 0;
    superblock_.unflushed = 0;
    ++superblock_.flushes;
  }
  // A rebuild's progress is saved too.
  if (changing_ || now_.rebuilding != 0) commit();
  if (changing_) {
    superblock_.common_flushes = superblock_.flushes;
    if (!write_superblocks(now_.present)) commit();
  }
  const auto flush = [](unsigned, block::BlockDevice& drive) { drive.flush(); };
  status_.failure = "it has been closed";
  for (const auto& failure : attempt(workers_, now_, now_.present, flush)) {
    if (failure) throw Error(*failure);
  }
}

void Roster::require_running() const {
  if (status_.failure.empty()) return;
  throw block::RequestError("the array has stopped: " + status_.failure, EIO);
}

// A drive that is one step behind passes for current, so it takes two to leave behind a member that
// is missing, or any copy that was made before now.
void Roster::begin_changes() {
  require_running();
  if (changing_) return;
  superblock_.dirty = 1;
  commit();
  commit();
  changing_ = true;
}

void Roster::drop(unsigned position, const std::string& reason) {
  if (!status_.failure.empty()) return;
  Status::Member& member = status_.members[position];
  member.failure = reason;
  const DriveSet unsound = (all_of(superblock_.drives) & ~now_.present) | superblock_.rebuilding;
  if ((unsound & ~only(position)) != 0) {
    status_.failure = fmt::format("{} was lost with no parity to spare ({})", member.name, reason);
    options_.warn(status_.failure + "; the array can be served again once that drive is back");
    return;
  }
  member.open = false;
  now_.drives[position].reset();
  now_.present &= ~only(position);
  options_.warn(fmt::format("member {}, {}, is out of the array ({}); no parity is left to spare",
                            position, member.name, reason));
}

void Roster::commit() {
  // Otherwise a cut could leave these two steps behind.
  write_superblocks(std::exchange(behind_, 0));
  // What the new superblocks say must be true of every drive.
  flush_drives();
  do {
    require_running();
    superblock_.members = now_.present;
    superblock_.rebuilding &= now_.present;
    if (superblock_.rebuilding == 0) superblock_.rebuilt_stripes = 0;
    ++superblock_.generation;
    superblock_.previous_token = std::exchange(superblock_.token, random_word());
  } while (!write_superblocks(now_.present) || !flush_drives());
  publish();
}

bool Roster::write_superblocks(DriveSet drives) {
  if (drives != 0) superblock_.version = kFormatVersion;
  return apply(drives, [&](unsigned position, block::BlockDevice& drive) {
    Superblock label = superblock_;
    label.position = position;
    drive.write(0, encode(label));
  });
}

bool Roster::flush_drives() {
  return apply(now_.present, [](unsigned, block::BlockDevice& drive) { drive.flush(); });
}

// False if a drive failed, and has been dropped.
bool Roster::apply(DriveSet drives, const Change& change) {
  const Failures failures = attempt(workers_, now_, drives, change);
  for (unsigned position = 0; position < superblock_.drives; ++position) {
    if (failures[position]) drop(position, *failures[position]);
  }
  return std::ranges::all_of(failures, std::logical_not{});
}

void Roster::publish() {
  now_.missing = all_of(superblock_.drives) & ~now_.present;
  now_.rebuilding = superblock_.rebuilding & now_.present;
  now_.rebuilt_stripes = superblock_.rebuilt_stripes;
  published_ = std::make_shared<const View>(now_);
}

}  // namespace omniflash::array
