// An image's files as a FUSE file system, which any number of programs can share.
#pragma once

#include <memory>
#include <string>

#include "host/runtime/cache/file_system.hpp"

namespace omniflash {

struct MountOptions {
  std::string source;        // what the mount table shows
  bool allow_other = false;  // let in other users, by the files' permissions
  Nanos sync_interval_ns = 5'000'000'000;
};

class Mount {
 public:
  // Mounts, or throws. `files` must run in wall time, and outlive this object. From here on SIGINT,
  // SIGTERM and SIGHUP end run(), unless the process has a handler of its own.
  Mount(FileSystem& files, const std::string& directory, const MountOptions& options);
  ~Mount();

  // Serves until the directory is unmounted or a signal comes, and leaves it unmounted. Call it
  // once.
  void run();

  // Any thread calls these after it has changed `files` itself, with no pin held, so that the
  // kernel drops what it has cached. The first covers attributes too, and no bytes mean all from
  // `offset`.
  void forget_data(FileId file, std::uint64_t offset, std::uint64_t bytes);
  void forget_name(FileId directory, const std::string& name);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace omniflash
