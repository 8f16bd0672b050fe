// Keeps other writers away from a file of the host. Each has a cache of its own, so two would lose
// each other's appends, and their writes to different parts of one page.
#pragma once

#include <fcntl.h>

#include <cerrno>
#include <string>
#include <string_view>

#include "driver/base/process.hpp"
#include "host/files/disk_file.hpp"

namespace omniflash {

class WriterLock {
 public:
  // `file` is open for writing. Throws EWOULDBLOCK if another has the lock.
  WriterLock(int file, std::string_view name)
      : file_([path = "/proc/self/fd/" + std::to_string(file)] {
          return open(path.c_str(), O_WRONLY | O_CLOEXEC);
        }) {
    // On a byte past any data. That meets a lock on the whole file, such as LevelDB's own, and
    // leaves the file free to be replaced.
    struct flock range{.l_type = F_WRLCK, .l_start = kMaxFileBytes, .l_len = 1};
    if (fcntl(checked(file_.get(), name), F_OFD_SETLK, &range) != 0 && errno == EAGAIN) {
      throw FileError(EWOULDBLOCK, name);
    }
  }

 private:
  UnsharedDescriptor file_;  // opened anew, so that nothing else keeps the lock alive
};

}  // namespace omniflash
