// An image formatted with --raw, opened as a block device in wall time.
#pragma once

#include <filesystem>

#include "driver/base/wall_clock.hpp"
#include "driver/device.hpp"
#include "host/block/flash_device.hpp"
#include "host/open/backend.hpp"

namespace omniflash {

class RawDrive {
 public:
  // Throws as Backend does, and InputError if the image holds a file store that is not allowed.
  RawDrive(const std::filesystem::path& image, const BackendOptions& options,
           bool allow_files = false);

  // Its flush also waits until the host's disk has the image.
  block::BlockDevice& blocks() { return blocks_; }
  Clock& clock() { return clock_; }
  Backend& backend() { return backend_; }
  Device& device() { return device_; }
  void sync_image() const { backend_.sync_image(); }

 private:
  WallClock clock_;
  Backend backend_;
  Device device_;
  block::FlashDevice blocks_;
};

}  // namespace omniflash
