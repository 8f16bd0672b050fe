// A drive's pages as a BlockDevice. A write that covers a part of a page reads the page, changes it
// and writes it back, while other changes to that page wait. Nothing is cached on the host.
#pragma once

#include <functional>

#include "driver/base/range_lock.hpp"
#include "driver/device.hpp"
#include "host/block/block_device.hpp"

namespace omniflash::block {

class FlashDevice final : public BlockDevice {
 public:
  // `device` must outlive this object. Each flush ends with `sync_medium`, if there is one. Each
  // write starts with `require_room`, which may refuse it by throwing.
  explicit FlashDevice(Device& device, std::function<void()> sync_medium = {},
                       std::function<void(std::uint64_t bytes)> require_room = {});

  std::uint64_t size_bytes() const override;
  void read(std::uint64_t offset, std::span<std::byte> target) override;
  void write(std::uint64_t offset, std::span<const std::byte> source) override {
    write_placed(offset, source, 0);
  }
  std::uint32_t placement_handles(std::uint64_t offset) override;
  void write_placed(std::uint64_t offset, std::span<const std::byte> source,
                    PlacementHandle handle) override;
  void trim(std::uint64_t offset, std::uint64_t bytes) override;
  void flush() override;
  std::optional<Nanos> try_read(std::uint64_t offset, std::span<std::byte> target,
                                Deadline deadline) override;
  std::uint32_t set_gc_window(const GcWindow& turns) override {
    return device_.set_gc_window(turns);
  }

 private:
  void require_inside(std::uint64_t offset, std::uint64_t bytes, int code) const;
  void claim_for_change(Claim& claim, Pages pages);
  void write_piece(std::uint64_t offset, std::span<const std::byte> source,
                   PlacementHandle handle = 0);

  Device& device_;
  std::function<void()> sync_medium_;
  std::function<void(std::uint64_t)> require_room_;
  RangeLock changes_;
};

}  // namespace omniflash::block
