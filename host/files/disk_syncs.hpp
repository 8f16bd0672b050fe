// What a directory store owes the host's disk, and whether it has ever failed to deliver.
// Thread-safe.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "driver/base/clock.hpp"
#include "driver/base/file_descriptor.hpp"
#include "host/files/file_types.hpp"

namespace omniflash {

class DiskSyncs {
 public:
  explicit DiskSyncs(Clock& clock) : syncing_(clock.make_mutex()), mutex_(clock.make_mutex()) {}

  // Remembers a directory or a regular file by a descriptor, so that no rename can lose it.
  void owe(const std::string& path);
  // The same for the directory that has the last name of `path`.
  void owe_parent(const std::string& path);
  // Syncs all that is owed. Linux reports a failed write-back once and then forgets the data, so
  // after any failure here or in sync_now, this throws for good.
  void settle();
  void sync_now(int descriptor, const std::string& name);

 private:
  struct Owed {
    FileDescriptor descriptor;
    std::string path;
  };

  void sync_owed();

  std::unique_ptr<Mutex> syncing_;  // is taken before the next
  std::unique_ptr<Mutex> mutex_;
  std::map<std::pair<dev_t, ino_t>, Owed> owed_;
  bool owes_everything_ = false;
  std::optional<FileError> failure_;
};

}  // namespace omniflash
