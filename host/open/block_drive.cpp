#include "host/open/block_drive.hpp"

#include "driver/base/assert.hpp"
#include "driver/base/process.hpp"
#include "driver/base/wall_clock.hpp"
#include "host/block/flash_device.hpp"
#include "host/open/backend.hpp"
#include "host/open/host_room.hpp"

namespace omniflash {

struct BlockDrive::Parts {
  template <typename Source, typename... More>
  Parts(const Source& source, const BlockDriveOptions& options, const More&... more)
      : clock(options.clock != nullptr ? *options.clock : wall_clock),
        backend(source, options.backend, clock, more...) {}

  HomeProcess home;
  WallClock wall_clock;
  Clock& clock;
  Backend backend;
  bool holds_files = false;
  std::optional<Device> device;
  std::optional<block::FlashDevice> blocks;
};

BlockDrive::BlockDrive(const std::filesystem::path& path, const BlockDriveOptions& options)
    : parts_(std::make_unique<Parts>(path, options)) {
  parts_->holds_files = !backend().raw();
  if (holds_files() && !options.allow_files) {
    throw InputError(path.string() +
                     ": holds a file store, which a block client would overwrite; use `omniflash "
                     "mount`, or make a block device with `omniflash format --raw`");
  }
  if (options.device) start_driver(*options.device);
}

BlockDrive::BlockDrive(const DriveProfile& profile, const BlockDriveOptions& options,
                       const Preparation* prepare)
    : parts_(std::make_unique<Parts>(profile.fields(), options,
                                     prepare != nullptr ? *prepare : Preparation())) {
  if (options.device) start_driver(*options.device);
}

BlockDrive::~BlockDrive() {
  if (parts_->home.inherited()) abandon(parts_);
}

void BlockDrive::start_driver(const DeviceOptions& options, bool cxl) {
  parts_->blocks.reset();
  parts_->device.reset();
  backend().use_cxl(cxl, clock());
  parts_->device.emplace(backend().transport(), clock(), options);
  parts_->blocks.emplace(
      *parts_->device, [this] { backend().sync_image(); }, room_check(backend().image()));
}

Clock& BlockDrive::clock() const { return parts_->clock; }

block::BlockDevice& BlockDrive::blocks() const {
  parts_->home.require();
  OMNIFLASH_ASSERT(parts_->blocks.has_value());
  return *parts_->blocks;
}

Device& BlockDrive::device() const {
  parts_->home.require();
  OMNIFLASH_ASSERT(parts_->device.has_value());
  return *parts_->device;
}

bool BlockDrive::holds_files() const { return parts_->holds_files; }

Backend& BlockDrive::backend() const { return parts_->backend; }

}  // namespace omniflash
