// Scattered transfers between flash and memory. Here a run's first_page is a page of the drive.
// Thread-safe.
#pragma once

#include <span>

#include "driver/device.hpp"
#include "host/files/staging.hpp"
#include "host/files/store.hpp"

namespace omniflash::files {

class FlashIo {
 public:
  FlashIo(Device& device, double copy_bytes_per_ns)
      : device_(device), staging_(device.clock(), &device), copy_bytes_per_ns_(copy_bytes_per_ns) {}

  // `kind` is kLoad or kStore.
  void move(SegmentKind kind, std::span<const CardRun> runs);
  void move(SegmentKind kind, std::span<const HostRun> runs);
  void clear(CardAddress address, std::uint64_t pages);
  static void clear(std::byte* address, std::uint64_t pages);

  // Splits the runs so that each fits a command.
  static std::vector<Segment> segments(SegmentKind kind, std::span<const CardRun> runs);

 private:
  void move_staged(SegmentKind kind, std::span<const HostRun> runs, std::uint64_t pages);

  Device& device_;
  Staging staging_;
  double copy_bytes_per_ns_;
};

}  // namespace omniflash::files
