// An open file, and a pinned range of one. Failures throw FileError or Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "driver/abi/command.hpp"
#include "driver/base/readers.hpp"
#include "host/files/file_types.hpp"
#include "host/runtime/cache/options.hpp"

namespace omniflash {

class Device;
namespace cache {
class Handle;
class LockedRange;
}  // namespace cache

enum class Access : std::uint8_t { kRead, kWrite };

// Bytes of a file that have one owner and lie together in its memory.
struct Piece {
  std::uint64_t offset;
  std::uint64_t bytes;
  Tier tier;
  const std::byte* host;  // for kHost
  CardAddress card;       // for kDevice
};

// Where a page lay in a host cache that other processes can read, and as of when.
struct SharedPage {
  std::uint32_t frame;
  std::uint32_t version;
};

// Holds the range lock on some bytes of a file: nobody else changes, moves or evicts them until it
// is destroyed, which any thread may do. Offsets are the file's, and must lie within the pin.
//
// Locks cover whole pages. A thread may hold many pins for reading, but must reach the pages of a
// pin only through pins, and those of a pin for writing only through that one.
class Pin {
 public:
  Pin();
  explicit Pin(std::unique_ptr<cache::LockedRange> range);
  Pin(Pin&& other) noexcept;
  Pin& operator=(Pin&& other) noexcept;
  ~Pin();

  std::uint64_t offset() const;
  std::uint64_t bytes() const;
  // Both cover the pinned bytes that lie before the end of the file.
  std::vector<Piece> pieces() const;
  Residency residency() const;
  // For File::pin_sparse: counts these bytes as read, and appends their pieces.
  void use(std::uint64_t offset, std::uint64_t bytes, std::vector<Piece>& pieces) const;
  // Whether the store seems to have all of the pin in host memory, as a directory's page cache can.
  bool stored_in_memory() const;
  // Shows `use` such bytes, which no cache may hold, where they lie. Another process can change
  // them meanwhile. False means that it saw none, or wrong ones.
  bool use_stored(std::uint64_t offset, std::uint64_t bytes,
                  const std::function<void(std::span<const std::byte>)>& use) const;

  // These two change no page's owner, so data streams through without flushing the caches. Several
  // threads may call them at once.
  //
  // Returns `scratch.size()` bytes from `offset`: in place if they lie together in the host cache,
  // or else gathered in `scratch`.
  std::span<const std::byte> to_host(std::uint64_t offset, std::span<std::byte> scratch) const;
  // Appends the kLoad and kInput segments that feed these bytes to a kernel: at most
  // kSegmentsPerCall. What the device cache lacks goes to `scratch`, which is page-aligned card
  // memory of scratch_bytes(bytes): sent there now, or by the kLoad segments.
  void to_device(std::uint64_t offset, std::uint64_t bytes, CardAddress scratch,
                 std::vector<Segment>& segments) const;
  static constexpr std::size_t kSegmentsPerCall = kMaxSegments - 16;
  static constexpr std::uint64_t scratch_bytes(std::uint64_t bytes) {
    return (pages_for(bytes) + 1) * kPageBytes;
  }

  // For Access::kWrite. The file grows as needed.
  void write(std::uint64_t offset, std::span<const std::byte> data);
  // The same from card memory, with no data crossing the link.
  void write_from_card(std::uint64_t offset, CardAddress data, std::uint64_t bytes);

 private:
  std::unique_ptr<cache::LockedRange> range_;
};

// Copies share one open file, which closes with the last of them and of its pins. Any number of
// threads may use it at once, and each read, write and append is atomic.
class File {
 public:
  File() = default;
  explicit File(std::shared_ptr<cache::Handle> handle) : handle_(std::move(handle)) {}

  std::uint64_t size() const;
  FileInfo info() const;
  // The card that its card addresses are on, or null.
  Device* card() const;
  // While this lives, closing the drive waits, so that card memory may be held between calls.
  std::shared_ptr<void> delay_closing() const;

  // Returns the bytes read: fewer than asked only at the end of the file.
  std::size_t read(std::uint64_t offset, std::span<std::byte> data) const;
  // A read that leaves the copy to another process: see FileSystem::share_host_cache. Lists the
  // pages, and returns what read() would. Returns 0 unless that cache has them all, and they fit.
  std::uint64_t find_shared(std::uint64_t offset, std::uint64_t bytes,
                            std::span<SharedPage> pages) const;
  // A full drive throws ENOSPC here, with the file unchanged, and never later.
  void write(std::uint64_t offset, std::span<const std::byte> data) const;
  void write_from_card(std::uint64_t offset, CardAddress data, std::uint64_t bytes) const;
  // Returns the offset at which the data begins.
  std::uint64_t append(std::span<const std::byte> data) const;
  void truncate(std::uint64_t size) const;
  // Takes room for a range, so that writing it cannot fail for want of any. The file grows to hold
  // it, unless `keep_size`. On an image, room past the end lasts until the drive is closed.
  void allocate(std::uint64_t offset, std::uint64_t bytes, bool keep_size = false) const;
  // The range then reads as zeros, and its whole pages are free. The size stays.
  void punch_hole(std::uint64_t offset, std::uint64_t bytes) const;
  // Hands dirty pages to the store, without waiting for them to be durable.
  void flush() const;
  // The same, and the data then outlasts this process, though perhaps not a crash of the host.
  void commit() const;
  // Makes the data, the size and the name durable.
  void fsync() const;
  // For OpenMode::kDraft: durably replaces the path with this file, which only `readers` may read.
  // In a directory the draft may be copied there, so open the path again to write more.
  void publish(const Readers& readers = {}) const;

  // A pin for reading stops at the end of the file. One for writing may reach past it.
  Pin pin(std::uint64_t offset, std::uint64_t bytes, Access access = Access::kRead) const;
  // For reading perhaps a small share of the range. Its cost does not grow with the rest, and only
  // what Pin::use names stays longer in the caches for it.
  Pin pin_sparse(std::uint64_t offset, std::uint64_t bytes) const;
  // Pins `bytes` for writing at the end of the file, and holds off other appends.
  Pin pin_end(std::uint64_t bytes) const;
  // A glance that takes no range lock.
  Residency residency(std::uint64_t offset, std::uint64_t bytes) const;
  // Makes `tier` the owner of the range, as far as its budget allows. kStorage evicts it.
  void move_to(Tier tier, std::uint64_t offset, std::uint64_t bytes) const;

 private:
  std::shared_ptr<cache::Handle> handle_;
};

}  // namespace omniflash
