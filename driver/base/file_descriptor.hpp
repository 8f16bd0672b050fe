// Owns one open file descriptor, and closes it.
#pragma once

#include <unistd.h>
#include <utility>

namespace omniflash {

class FileDescriptor {
 public:
  // A negative number, such as a failed open() gives, makes an empty one.
  explicit FileDescriptor(int number) : number_(number) {}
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
  int number_ = -1;
};

}  // namespace omniflash
