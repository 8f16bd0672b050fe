// A drive's files as a FUSE file system, which any number of programs can share.
#pragma once

#include <functional>
#include <string>

#include "host/runtime/cache/file_system.hpp"

namespace omniflash {

struct MountOptions {
  std::string source;        // what the mount table shows
  bool allow_other = false;  // let in other users, by the files' permissions
  Nanos sync_interval_ns = 5'000'000'000;
  std::function<void()> ready;  // called once the directory is mounted
};

// Serves until the directory is unmounted, or until SIGINT, SIGTERM or SIGHUP arrives and the
// process has no handler of its own for it. `files` must run in wall time.
void serve_mount(FileSystem& files, const std::string& directory, const MountOptions& options);

}  // namespace omniflash
