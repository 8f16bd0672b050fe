// The open, locked file of an image. All that is read from one or written to one passes through
// here. Once a write or a sync has failed, every later one fails too: the kernel reports a lost
// write only once.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "driver/base/process.hpp"

struct iovec;

namespace omniflash::sim::image {

using Bytes = std::span<const std::byte>;

template <typename Record>
Bytes bytes_of(const Record& record) {
  return std::as_bytes(std::span(&record, 1));
}

template <typename Record>
std::span<std::byte> writable_bytes_of(Record& record) {
  return std::as_writable_bytes(std::span(&record, 1));
}

// Throws InputError if `code` says that the path is wrong, and otherwise Error.
[[noreturn]] void fail(const std::filesystem::path& path, std::string_view action, int code);

class File {
 public:
  // Readers share the file, and a writer has it alone; Error tells of another process that is in
  // the way. A file that may not be written is opened to be read. Messages call it `name`, if
  // that is given.
  File(const std::filesystem::path& path, bool read_only, const std::filesystem::path& name = {});
  ~File();

  const std::filesystem::path& path() const { return path_; }
  bool read_only() const { return read_only_; }
  bool inherited() const { return home_.inherited(); }
  std::uint64_t size() const;
  // Of its file system. One that does not say has no limit.
  std::uint64_t free_bytes() const;

  // A sector that the disk cannot read comes as zeros, which fail every checksum.
  void read(std::uint64_t offset, std::span<std::byte> target) const;
  void expect_random_reads() const;

  void write(std::uint64_t offset, Bytes source);
  // Keeps a copy, to be written with its neighbours in one call by the next flush().
  void stage(std::uint64_t offset, Bytes source);
  bool is_staged(std::uint64_t offset) const;
  std::size_t staged_bytes() const { return staging_.size(); }
  void flush();
  void resize(std::uint64_t bytes);
  // The range may then read as zeros, and take no space.
  void discard(std::uint64_t offset, std::uint64_t bytes);
  // A hint that the range will not change again soon.
  void write_back(std::uint64_t offset, std::uint64_t bytes) const;

  // These alone may be called while another thread uses the file.
  void sync();
  void stop(const std::string& reason);
  void require_running() const;

 private:
  struct Staged {
    std::uint64_t offset;
    std::uint32_t from;
    std::uint32_t bytes;
  };

  int open_for_best_use(const std::filesystem::path& path);
  void lock() const;
  void write_pieces(std::uint64_t offset, std::span<iovec> pieces);
  [[noreturn]] void stop_after(std::string_view action, int code);

  std::filesystem::path path_;
  bool read_only_;
  int open_error_ = 0;
  HomeProcess home_;
  UnsharedDescriptor descriptor_;
  std::vector<std::byte> staging_;
  std::vector<Staged> staged_;
  std::mutex syncing_;
  std::once_flag stopping_;
  std::string failure_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace omniflash::sim::image
