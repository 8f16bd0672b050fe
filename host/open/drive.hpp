// An open drive of files: its clock, card, caches, files and compound operations.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "driver/device.hpp"
#include "host/open/options.hpp"
#include "host/runtime/cache/file_system.hpp"
#include "host/runtime/compute/compute.hpp"

namespace omniflash {

class Backend;
class HomeProcess;
class BlockDrive;

struct DriveOptions {
  BackendOptions backend;
  // False to leave the card out and do everything on the host. Only a directory can.
  bool card = true;
  // OmniCXL: card memory takes the host's loads and stores. Only on the model.
  bool cxl = false;
  // In simulated time the drive belongs to one real thread at a time, and others are fibres.
  bool simulated = false;
  unsigned host_cores = 4;  // in simulated time
  // If given, the drive runs on this clock, which must outlive it. Drives of one host share one.
  Clock* clock = nullptr;
  // Of the card before a directory; `smartssd` by default. Any NAND that it has stands for the
  // directory's drive, reduced to its latency and its peak rate.
  std::optional<DriveProfile> profile;
  // Whether a directory's files bypass the kernel's page cache.
  bool direct = true;
  DeviceOptions device;
  CacheOptions caches;
  ComputeOptions compute;
};

// It owns all that it returns, and the lock on its image. Any thread of its clock may use it.
// Opening throws InputError for what cannot be opened, and Error if the drive does not start.
class Drive {
 public:
  // An image that holds a file store, or a directory. An empty path stands for the process's
  // ordinary files.
  explicit Drive(const std::filesystem::path& path, const DriveOptions& options = {});
  // An empty drive in memory.
  explicit Drive(const DriveProfile& profile, const DriveOptions& options = {});
  // Closes, but cannot report a failure. Every File of the drive must be gone.
  ~Drive();

  Clock& clock() const { return *clock_; }
  FileSystem& files() const { return *files_; }
  Compute& compute() const { return *compute_; }
  // Both are null with no card, and once closed.
  Device* device() const;
  Backend* backend() const;  // for the library's own use

  // Makes everything durable, and lets go of the image. Later calls on files throw EBADF.
  // In a forked child, calls on files throw Error, and this and the destructor do nothing.
  void close();

 private:
  std::unique_ptr<Store> flash_store(const DriveOptions& options);
  void start_runtime(std::unique_ptr<Store> store, const DriveOptions& options);

  std::unique_ptr<HomeProcess> home_;
  std::unique_ptr<Clock> own_clock_;
  Clock* clock_;
  std::unique_ptr<Mutex> closing_;
  std::unique_ptr<BlockDrive> card_;
  std::unique_ptr<FileSystem> files_;
  std::unique_ptr<Compute> compute_;
};

}  // namespace omniflash
