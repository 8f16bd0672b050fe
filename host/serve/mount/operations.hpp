// The kernel's requests, as calls on a FileSystem. A node's number is its file's id.
#pragma once

#include <fuse_lowlevel.h>

#include <mutex>
#include <unordered_map>

#include "host/runtime/cache/file_system.hpp"

namespace omniflash::mount {

// The session's user data.
struct State {
  FileSystem& files;
  // Only a regular file's opening is told to us. So what has lost its last name while the kernel
  // knows it, such as a working directory or an open pipe, is described from here.
  std::unordered_map<FileId, FileInfo> removed;
  std::mutex mutex;  // for that
};

const fuse_lowlevel_ops& operations();

}  // namespace omniflash::mount
