// Passes requests on to a BlockDevice, and writes each to a trace file as it arrives. The file is
// whole at every moment, so a killed process leaves a trace of all that it had begun.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "driver/base/clock.hpp"
#include "driver/base/file_descriptor.hpp"
#include "host/block/block_device.hpp"

namespace omniflash::block {

class Recorder final : public BlockDevice {
 public:
  using Warn = std::function<void(const std::string&)>;

  // Replaces `trace`, or throws InputError. If the file later cannot grow, the recording ends with
  // one call of `warn`, and requests go on. `device` and `clock` must outlive this object.
  Recorder(BlockDevice& device, Clock& clock, const std::filesystem::path& trace, Warn warn);

  std::uint64_t size_bytes() const override { return device_.size_bytes(); }
  void read(std::uint64_t offset, std::span<std::byte> target) override;
  void write(std::uint64_t offset, std::span<const std::byte> source) override {
    write_placed(offset, source, 0);
  }
  std::uint32_t placement_handles(std::uint64_t offset) override;
  void write_placed(std::uint64_t offset, std::span<const std::byte> source,
                    PlacementHandle handle) override;
  void trim(std::uint64_t offset, std::uint64_t bytes) override;
  void flush() override;

 private:
  void record(std::string_view operation, std::uint64_t offset, std::uint64_t bytes);
  void append(const std::string& line);

  BlockDevice& device_;
  Clock& clock_;
  std::filesystem::path path_;
  Warn warn_;
  std::unique_ptr<Mutex> mutex_;
  FileDescriptor file_;
  std::uint64_t written_bytes_ = 0;
  bool ended_ = false;
};

}  // namespace omniflash::block
