// Files and directories on a store, behind the host cache and the device cache. The open drive
// owns this object, and the caller the Files that it opens.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/clock.hpp"
#include "host/runtime/cache/file.hpp"
#include "host/runtime/cache/options.hpp"

namespace omniflash {

class Device;
class Store;
namespace cache {
class OpenFiles;
}

// Any thread of the clock may call any method. Failures throw FileError or Error.
class FileSystem {
 public:
  // `device` is null when there is no card. It and the clock must outlive this object, and the
  // clock every File too.
  FileSystem(Clock& clock, Device* device, std::unique_ptr<Store> store,
             const CacheOptions& options = {});
  FileSystem(const FileSystem&) = delete;
  FileSystem& operator=(const FileSystem&) = delete;
  // Closes. It cannot throw, so it reports a failure on standard error.
  ~FileSystem();

  // On a directory drive, one program at a time has a file open for writing. Another waits for five
  // seconds, and then gets EBUSY.
  File open(FilePath path, OpenMode mode = OpenMode::kRead);
  FileInfo stat(FilePath path);
  std::vector<DirectoryEntry> list(FilePath path);  // sorted by name
  // Makes an empty file of any kind, with its mode and owner, in one step.
  FileInfo make(FilePath path, const NewFile& file);
  void make_directory(FilePath path);
  void make_symlink(std::string_view target, FilePath path);
  // Gives a file that is not a directory one more name.
  void link(FilePath existing, FilePath path);
  std::string read_symlink(FilePath path);
  void set_attributes(FilePath path, const AttributeChange& change);
  ExtendedAttributes extended_attributes(FilePath path);
  // With no value, removes it.
  void set_extended_attribute(FilePath path, std::string_view name,
                              std::optional<std::string_view> value);
  // Sets an image's access time to now. It reaches flash only along with some other change.
  void note_access(FileId file);
  // Replaces `to` in one step, if it exists.
  void rename(FilePath from, FilePath to);
  void unlink(FilePath path);
  void remove_directory(FilePath path);
  Space space();
  CacheStats stats();
  // How many reads that needed more than the host cache have ended within each time, in steps of
  // at most a quarter.
  std::map<Nanos, std::uint64_t> read_times();

  // Moves the host cache to a memory file that other processes may read, and returns its
  // descriptor, which lasts until close(). Returns -1 if it cannot. Call it before any file is
  // opened.
  int share_host_cache();

  // Makes every change of names and attributes durable, and leaves file data alone.
  void sync_names();
  // Makes everything durable.
  void sync();
  // Waits for running calls and for pins, syncs, and stops the background threads. Later calls,
  // also on Files, throw EBADF.
  void close();

 private:
  std::shared_ptr<cache::OpenFiles> files_;
};

}  // namespace omniflash
