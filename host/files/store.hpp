// Where files live beneath the caches: our flash, or a directory. Applications use FileSystem.
//
// Every method may be called from any thread of the clock, and throws FileError or Error. The
// caller keeps transfers that touch one page, and a truncation of it, from overlapping in time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "driver/abi/command.hpp"
#include "driver/base/readers.hpp"
#include "host/files/file_types.hpp"

namespace omniflash {

// Consecutive pages of a file, and the consecutive memory that holds them.
template <typename Address>
struct PageRun {
  std::uint64_t first_page;
  std::uint64_t pages;
  Address address;
};
using CardRun = PageRun<CardAddress>;
using HostRun = PageRun<std::byte*>;

// Adds a run, to the last one if it continues that.
template <typename Address>
void append_run(std::vector<PageRun<Address>>& runs, const PageRun<Address>& run) {
  if (!runs.empty() && runs.back().first_page + runs.back().pages == run.first_page &&
      runs.back().address + runs.back().pages * kPageBytes == run.address) {
    runs.back().pages += run.pages;
  } else {
    runs.push_back(run);
  }
}

class Store {
 public:
  virtual ~Store() = default;

  // As in FileSystem.
  virtual FileInfo stat(FilePath path) = 0;
  virtual std::vector<DirectoryEntry> list(FilePath path) = 0;
  virtual FileInfo make(FilePath path, const NewFile& file) = 0;
  virtual void link(FilePath existing, FilePath path) = 0;
  virtual std::string read_symlink(FilePath path) = 0;
  virtual void set_attributes(FilePath path, const AttributeChange& change) = 0;
  virtual ExtendedAttributes extended_attributes(FilePath path) = 0;
  virtual void set_extended_attribute(FilePath path, std::string_view name,
                                      std::optional<std::string_view> value) = 0;
  virtual void rename(FilePath from, FilePath to) = 0;
  virtual void unlink(FilePath path) = 0;
  virtual void remove_directory(FilePath path) = 0;
  virtual void note_access(FileId /*file*/) {}
  virtual Space space() = 0;

  // Each open needs one close. A file that has lost its name lives until the last. A file
  // that another program has changed comes back under a new id, and one that another has open for
  // writing throws EWOULDBLOCK unless `mode` is kRead.
  virtual FileInfo open(FilePath path, OpenMode mode) = 0;
  virtual void close(FileId file) = 0;
  // Every change has been handed over, and none comes until the file is opened for writing again.
  virtual void stop_writing(FileId /*file*/) {}
  virtual FileInfo stat(FileId file) = 0;
  virtual bool has_name(FileId file) = 0;
  // How many files may stay open just because they are cached.
  virtual std::size_t max_idle_files() const = 0;
  // Gives a draft the path that it was opened with, in one step, and no readers but these.
  virtual void publish(FileId draft, const Readers& readers) = 0;

  // Promises room for these pages, or throws ENOSPC. Every page is reserved before it is written.
  virtual void reserve(FileId file, std::uint64_t first_page, std::uint64_t pages) = 0;
  // Gives the holes among these pages room that outlasts the file's closing. They read as zeros.
  virtual void allocate(FileId file, std::uint64_t first_page, std::uint64_t pages) = 0;
  // Makes these pages a hole.
  virtual void punch(FileId file, std::uint64_t first_page, std::uint64_t pages) = 0;
  // False if the page is known to be a hole.
  virtual bool holds(FileId file, std::uint64_t page) = 0;
  // Frees all that lies past `size`, and never makes the file longer.
  virtual void shrink(FileId file, std::uint64_t size) = 0;
  // Records that all writes below `size` have arrived, and never makes the file shorter.
  virtual void grow(FileId file, std::uint64_t size, std::int64_t modified_ns) = 0;

  // Holes read as zeros. What follows the end of the file in its last page is undefined, and a
  // write need not keep what lies past `file_size`. Transfers of CardRuns do not cross the link.
  virtual void read(FileId file, std::span<const HostRun> runs) = 0;
  virtual void read(FileId file, std::span<const CardRun> runs) = 0;
  virtual void write(FileId file, std::span<const HostRun> runs, std::uint64_t file_size) = 0;
  virtual void write(FileId file, std::span<const CardRun> runs, std::uint64_t file_size) = 0;
  // Whether the store likely has these bytes in host memory, so that reading them only copies.
  virtual bool in_memory(FileId /*file*/, std::uint64_t /*offset*/, std::uint64_t /*bytes*/) {
    return false;
  }
  // Shows such bytes to `use` with no copy. After false, read them: see mapped_range.hpp.
  virtual bool use_in_place(FileId /*file*/, std::uint64_t /*offset*/, std::uint64_t /*bytes*/,
                            const std::function<void(std::span<const std::byte>)>& /*use*/) {
    return false;
  }
  // True where CardRuns must cross the link after all, by way of the host's copy of card memory.
  virtual bool relays_card_runs() const { return false; }
  // Like read, but may leave part of the work to a command that carries the appended kLoad
  // segments. It appends at most `max_segments`.
  virtual void plan_read(FileId file, const CardRun& run, std::size_t max_segments,
                         std::vector<Segment>& segments) = 0;

  // Makes all that the store has been given outlast this process, though perhaps not the host.
  virtual void commit() {}
  // Makes the file's written pages, size and name durable.
  virtual void sync(FileId file) = 0;
  // Makes every change of names and attributes durable.
  virtual void sync() = 0;
  // The last call. Like sync, and marks the store as closed in good order.
  virtual void shut_down() = 0;
};

}  // namespace omniflash
