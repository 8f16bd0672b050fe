// Which drives are in an array, and the superblocks that say so.
//
// No write goes on without a member until every other member's superblock says that it is out. The
// loss of a second stops the array and is not recorded, so the array opens again if that one
// returns. A superblock that others depend on is flushed, since a crash of the host takes each
// drive back to a moment of its own.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "host/block/array/assembly.hpp"
#include "host/block/array/each_drive.hpp"
#include "host/block/array/status.hpp"

namespace omniflash::array {

// The members at one moment. It keeps their drives open.
struct View {
  std::array<std::shared_ptr<block::BlockDevice>, kMaxDrives> drives;
  DriveSet present = 0;  // each of these gets every write, even while it is being rebuilt
  DriveSet missing = 0;
  DriveSet rebuilding = 0;
  std::uint64_t rebuilt_stripes = 0;

  bool whole() const { return (missing | rebuilding) == 0; }
  // Those that cannot be read at `stripe`.
  DriveSet absent(std::uint64_t stripe) const {
    return missing | (stripe < rebuilt_stripes ? 0 : rebuilding);
  }
};

class Roster {
 public:
  using Change = std::function<void(unsigned position, block::BlockDevice&)>;

  // Makes the array if it is new. An old one is left as it is, so a member that was only forgotten
  // is not stale until something is written.
  Roster(Clock& clock, WorkerPool& workers, Assembly assembly, const Options& options);

  // Both throw once the array has stopped.
  std::shared_ptr<const View> view() const;
  std::shared_ptr<const View> view_to_change();
  // The same. With no barriers, the drives first learn that these stripes may change unflushed.
  std::shared_ptr<const View> view_to_change(std::uint64_t first_stripe, std::uint64_t end_stripe);
  // After each change, before it is answered.
  void note_changed() { changed_ = true; }
  Status status() const;

  // The regions that have not changed since the last call. Nothing may be in flight.
  RegionSet take_quiet_regions();
  // Flushes every member, and makes any older copy of one stale. `quiet` is as the last call gave.
  void flush(RegionSet quiet);

  // Applies `change` to each of `drives` that is present. One that throws is dropped, and if the
  // array cannot spare it, this throws.
  void change(const View& view, DriveSet drives, const Change& change);
  // As the user asks. Throws InputError if the array cannot spare the member.
  void fail(unsigned position);
  // The place that has no drive, where the last one has now become stale. Throws InputError if
  // none.
  unsigned vacate();
  // `drive` must be blank. Nothing may be in flight.
  void admit(unsigned position, const Disk& drive);
  // Does nothing if the drive that `view` had in rebuilding has gone. The last stripe ends it.
  void note_rebuilt(const View& view, std::uint64_t stripes, bool save);
  // Records that no write is in flight, flushes, and stops the array.
  void close();

 private:
  void create();
  void require_running() const;
  void begin_changes();
  void drop(unsigned position, const std::string& reason);
  void commit();
  bool write_superblocks(DriveSet drives);
  bool flush_drives();
  bool apply(DriveSet drives, const Change& change);
  void publish();

  WorkerPool& workers_;
  const Options& options_;
  // Held while superblocks are written, so a View never shows what is not yet on the drives.
  std::unique_ptr<Mutex> mutex_;
  Status status_;
  Superblock& superblock_ = status_.superblock;
  View now_;
  std::shared_ptr<const View> published_;
  DriveSet behind_;
  bool changing_ = false;
  RegionSet lately_changed_ = 0;
  std::atomic<bool> changed_ = false;  // since the last flush began
};

// An array that is not open.
Status status_of(const Assembly& assembly);

}  // namespace omniflash::array
