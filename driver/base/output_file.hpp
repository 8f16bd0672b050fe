// The one way to write a file that a user named. An output never replaces a file in use, keeps what
// the file that it replaces had besides its contents, and is no more readable than its sources.
// Failures of the system are std::filesystem::filesystem_error, under the name that was given.
#pragma once

#include <filesystem>

#include "driver/base/file_descriptor.hpp"
#include "driver/base/readers.hpp"

namespace omniflash {

// A draft that only its owner can open. It has no name, so it vanishes however the process ends.
class OutputFile {
 public:
  // Follows symbolic links. Throws InputError if `target` is in use or is not a regular file.
  explicit OutputFile(std::filesystem::path target);

  // Open for reading and writing.
  int descriptor() const { return draft_.get(); }
  // Opens the draft again, in this process alone.
  std::filesystem::path path() const;
  const std::filesystem::path& destination() const { return destination_; }

  // Syncs the draft and gives it the target's name, in one step. A target with other hard links, or
  // with an owner or attributes that a new file cannot be given, is overwritten in place instead,
  // once there is room. Signals that would end the process wait. The caller syncs the directory.
  void publish(const Readers& readers = {});

 private:
  void publish_new(const Readers& readers);
  void replace(int old, const Readers& readers);
  FileDescriptor named_copy(const std::filesystem::path& name) const;

  std::filesystem::path target_;
  std::filesystem::path destination_;
  FileDescriptor draft_;
};

// For an output that is read while it grows. Empties `target` in place, or makes it for its owner
// alone, and holds it as in use. A pipe or a device is only opened.
FileDescriptor open_live_output(const std::filesystem::path& target, const Readers& readers = {});

// Throws InputError if anyone holds a lock on the file's first byte, as on an open image.
void refuse_if_in_use(int descriptor, const std::filesystem::path& name);

}  // namespace omniflash
