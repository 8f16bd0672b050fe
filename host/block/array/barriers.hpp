// Waits until earlier writes are durable on some of an array's drives. Requests that wait for one
// drive share its flushes, and a drive that has been flushed since is left alone.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "host/block/array/roster.hpp"

namespace omniflash::array {

class Barriers {
 public:
  // The writes to `drives` that had returned at one moment. The default is none.
  struct Writes {
    DriveSet drives = 0;
    std::uint64_t moment = 0;
  };

  Barriers(Clock& clock, Roster& roster)
      : roster_(roster), mutex_(clock.make_mutex()), flush_ended_(clock.make_condition()) {}

  Writes so_far(DriveSet drives);
  // Throws as Roster::change does. A new member needs no flush, since it joins with one.
  void make_durable(Writes writes);
  // For a flush that was made elsewhere.
  void note_durable(Writes writes);

 private:
  void flush(unsigned position, block::BlockDevice& drive, std::uint64_t moment);

  Roster& roster_;
  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> flush_ended_;
  std::uint64_t moment_ = 0;
  DriveSet flushing_ = 0;
  std::array<std::uint64_t, kMaxDrives> durable_until_{};
};

}  // namespace omniflash::array
