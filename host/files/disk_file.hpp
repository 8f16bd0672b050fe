// One open file of the host's file system, moved in pages with O_DIRECT where that is allowed.
// Transfers may run on many threads at once.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "driver/base/file_descriptor.hpp"
#include "host/files/store.hpp"

namespace omniflash {

// Throws errno as a FileError if a system call returned a negative number.
template <typename Result>
Result checked(Result result, std::string_view path) {
  if (result < 0) throw FileError(errno, path);
  return result;
}

class DiskFile {
 public:
  // `name` is for messages.
  explicit DiskFile(std::string name) : name_(std::move(name)) {}

  // Takes what it lacks from a new descriptor of the file, which is at `path`.
  void adopt(FileDescriptor opened, const std::string& path, bool writable, bool direct);

  struct stat status() const;
  void reserve(std::uint64_t offset, std::uint64_t bytes) const;
  void resize(std::uint64_t size) const;
  void punch(std::uint64_t offset, std::uint64_t bytes) const;
  int descriptor() const { return first_.buffered.get(); }
  const std::string& name() const { return name_; }
  // As in Store.
  bool in_memory(std::uint64_t offset, std::uint64_t bytes) const;
  // Both take runs that follow each other in the file. A read gives zeros past its end, and returns
  // false if it met that before `file_size`.
  bool read(std::span<const HostRun> runs, std::uint64_t file_size) const;
  void write(std::span<const HostRun> runs, std::uint64_t file_size) const;

 private:
  struct Descriptors {
    FileDescriptor buffered;
    FileDescriptor direct;  // empty if the file system has no O_DIRECT
  };

  std::uint64_t move(std::span<const HostRun> runs, std::uint64_t bytes, bool writing) const;

  std::string name_;
  Descriptors first_;   // from the first open
  Descriptors second_;  // for writing, if the first open was not
  std::atomic<const Descriptors*> writer_ = nullptr;
};

}  // namespace omniflash
