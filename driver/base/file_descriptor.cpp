#include "driver/base/file_descriptor.hpp"

#include <fcntl.h>

#include <cerrno>

namespace omniflash {

// The place stays taken, by something that can be neither read nor written.
int FileDescriptor::above_standard_streams(int number) {
  const int moved = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int cause = errno;
  const int dead = open("/", O_PATH | O_CLOEXEC);
  if (dead < 0 || dup3(dead, number, O_CLOEXEC) < 0) ::close(number);
  if (dead > STDERR_FILENO) ::close(dead);
  errno = cause;
  return moved;
}

}  // namespace omniflash
