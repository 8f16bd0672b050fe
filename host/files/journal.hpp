// The superblock and the two logs. A log starts with a snapshot and goes on with transactions, and
// the superblock says which log counts. Nothing here assumes that more than one page is written
// atomically. Not thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "driver/device.hpp"

namespace omniflash::files {

constexpr std::uint32_t kFormatVersion = 2;
// Its pages die together at each checkpoint, so they are kept apart from the files'.
constexpr PlacementHandle kJournalHandle = 1;

class Journal {
 public:
  // Throws InputError if the drive is too small.
  static void require_capacity(std::uint64_t capacity_pages);
  // Trims the whole drive, and writes a first log.
  static void format(Device& device, std::span<const std::byte> snapshot);

  // Reads the superblock. Throws InputError if it is foreign, damaged or of a newer version.
  explicit Journal(Device& device);

  PageRange data_pages() const {
    return {1 + 2 * log_pages_, capacity_pages_ - 1 - 2 * log_pages_};
  }
  std::uint64_t max_snapshot_bytes() const;
  std::uint32_t version() const { return version_; }

  // Hands over the snapshot, and then each transaction that arrived whole.
  void replay(const std::function<void(std::span<const std::byte>)>& apply);

  // False when it is time for a checkpoint instead. It always is for an older version, so the
  // superblock changes in the same step in which the first newer record counts.
  bool should_append(std::uint64_t bytes) const;
  void append(std::span<const std::byte> transaction);
  // Starts the other log, switches to it, and trims this one.
  void checkpoint(std::span<const std::byte> snapshot);

 private:
  Journal(Device& device, std::uint64_t capacity_pages);
  std::uint64_t log_start(std::uint64_t generation) const {
    return 1 + generation % 2 * log_pages_;
  }

  Device& device_;
  std::uint64_t capacity_pages_ = 0;
  std::uint64_t log_pages_ = 0;
  std::uint32_t version_ = kFormatVersion;
  std::uint64_t generation_ = 0;
  std::uint64_t snapshot_pages_ = 0;
  std::uint64_t used_pages_ = 0;
};

}  // namespace omniflash::files
