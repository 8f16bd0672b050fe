// Owns one open file descriptor, and closes it.
#pragma once

#include <unistd.h>
#include <utility>

namespace omniflash {

class FileDescriptor {
 public:
  // A negative number, such as a failed open() gives, makes an empty one. A file that got the
  // number of a closed standard stream moves to another, so that no message is written into it.
  explicit FileDescriptor(int number)
      : number_(number < 0 || number > STDERR_FILENO ? number : above_standard_streams(number)) {}
  FileDescriptor() = default;
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  static int above_standard_streams(int number);

  int number_ = -1;
};

}  // namespace omniflash
