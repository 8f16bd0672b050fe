// An open drive of blocks. Its sibling, host/open/drive.hpp, opens a drive of files.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "driver/device.hpp"
#include "host/block/block_device.hpp"
#include "host/open/options.hpp"

namespace omniflash {

class Backend;
struct Preparation;

struct BlockDriveOptions {
  BackendOptions backend;
  // With none, the card is left untouched until start_driver().
  std::optional<DeviceOptions> device = DeviceOptions{};
  // Whether an image may hold a file store, which writes of blocks would destroy.
  bool allow_files = false;
  // It must outlive the drive. With none, the drive runs in wall time on a clock of its own.
  Clock* clock = nullptr;
};

// It owns the backend, the driver and the lock on its image, and what it returns lasts as long as
// it does. Any thread of its clock may use it. Opening throws InputError for a path, a profile or
// an option that cannot serve, and Error if the drive does not start.
class BlockDrive {
 public:
  // An image made by `omniflash format --raw`, or an address such as nvme-tcp://HOST:PORT.
  explicit BlockDrive(const std::filesystem::path& path, const BlockDriveOptions& options = {});
  // An empty drive in memory, or on a card. `prepare` is for the library's own ageing.
  explicit BlockDrive(const DriveProfile& profile, const BlockDriveOptions& options = {},
                      const Preparation* prepare = nullptr);
  // It does not flush. No call may be running.
  ~BlockDrive();

  Clock& clock() const;
  // Its flush also waits until the host's disk has the image.
  block::BlockDevice& blocks() const;
  Device& device() const;
  // Whether an image holds a file store.
  bool holds_files() const;

  // Resets the card and starts a new driver, which ends the old device() and blocks(). With `cxl`,
  // card memory takes the host's loads and stores; only the model offers that.
  void start_driver(const DeviceOptions& options = {}, bool cxl = false);
  // For the library's own use.
  Backend& backend() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace omniflash
