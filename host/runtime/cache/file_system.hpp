// Files and directories on a store, behind the host cache and the device cache.
#pragma once

#include <memory>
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
  // Closes, but cannot report a failure.
  ~FileSystem();

  File open(std::string_view path, OpenMode mode = OpenMode::kRead);
  FileInfo stat(std::string_view path);
  std::vector<DirectoryEntry> list(std::string_view path);
  void make_directory(std::string_view path);
  void make_symlink(std::string_view target, std::string_view path);
  std::string read_symlink(std::string_view path);
  void set_attributes(std::string_view path, const AttributeChange& change);
  // Replaces `to` in one step, if it exists.
  void rename(std::string_view from, std::string_view to);
  void unlink(std::string_view path);
  void remove_directory(std::string_view path);
  Space space();
  CacheStats stats();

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
