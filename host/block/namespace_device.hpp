// One namespace as a block device of its own. No call reaches a page of another.
#pragma once

#include "host/block/block_device.hpp"
#include "host/block/namespaces.hpp"

namespace omniflash::block {

class NamespaceDevice final : public BlockDevice {
 public:
  // Both must outlive it.
  NamespaceDevice(BlockDevice& drive, const Namespace& space) : drive_(drive), space_(space) {}

  std::uint64_t size_bytes() const override { return space_.pages * kPageBytes; }
  void read(std::uint64_t offset, std::span<std::byte> target) override;
  void write(std::uint64_t offset, std::span<const std::byte> source) override {
    write_placed(offset, source, 0);
  }
  std::uint32_t placement_handles(std::uint64_t offset) override;
  void write_placed(std::uint64_t offset, std::span<const std::byte> source,
                    PlacementHandle handle) override;
  void trim(std::uint64_t offset, std::uint64_t bytes) override;
  void flush() override { drive_.flush(); }
  std::optional<Nanos> try_read(std::uint64_t offset, std::span<std::byte> target,
                                Deadline deadline) override;

 private:
  template <typename Visit>
  void each_piece(std::uint64_t offset, std::uint64_t bytes, int refusal, Visit visit) const;

  BlockDevice& drive_;
  const Namespace& space_;
};

}  // namespace omniflash::block
