// A drive that is offered to an array, and how the array is to be run.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "host/block/array/layout.hpp"
#include "host/block/array/rota.hpp"
#include "host/block/block_device.hpp"

namespace omniflash::array {

struct Disk {
  std::string name;
  // A write or trim that has returned must survive a power cut, and one in flight must leave each
  // page old or new.
  std::shared_ptr<block::BlockDevice> blocks;
  bool overwrite = false;  // unless it is a current member, what it holds may be lost
  bool unwritten = false;  // it is known to be blank, which saves reading all of it
};

// Called now and then with the share done. It may throw, to stop the work.
using Progress = std::function<void(double)>;

struct Options {
  // For a new array only.
  std::uint32_t chunk_pages = kDefaultChunkPages;
  std::uint32_t log_slots = 16;  // on each drive: how many writes can be in flight

  // Flushes keep each write behind its record in the log. Without them, a crash of the host is safe
  // only if every member comes back.
  bool barriers = true;
  unsigned threads = 256;     // none suits drives that never wait
  bool fast_fail = true;      // rebuild a read that would wait for GC
  bool shortest_wait = true;  // of two such drives, wait for the one that is free sooner
  Windows windows = Windows::kStatic;
  std::uint64_t rebuild_bytes_per_s = 0;  // onto the new member; zero for no limit
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  Progress rebuild_progress = [](double) {};  // ends with 1, and must not throw
  Progress scan_progress = [](double) {};     // while a drive is read to see whether it is blank
  Progress mend_progress = [](double) {};     // while an array that was not closed is opened
};

}  // namespace omniflash::array
