// What a server exports, whatever the protocol: one drive of blocks, or an array of several.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "driver/base/wall_clock.hpp"
#include "host/block/namespaces.hpp"
#include "host/open/block_drive.hpp"
#include "host/open/members.hpp"

namespace omniflash {

namespace array {
class Array;
class ControlSocket;
}  // namespace array

class Export {
 public:
  // Opens and recovers the drives, and makes an array of them if they are blank.
  explicit Export(const ServeOptions& options);
  ~Export();

  block::BlockDevice& blocks();
  Clock& clock() { return clock_; }
  // Null for an array.
  Backend* backend() { return lone_ ? &lone_->backend() : nullptr; }
  Device* device() { return lone_ ? &lone_->device() : nullptr; }
  bool holds_files() const { return lone_ && lone_->holds_files(); }
  // Empty unless the drive is divided. Clients must then reach blocks() only through these.
  const std::vector<block::Namespace>& namespaces() const { return namespaces_; }
  // Null for a lone drive.
  const array::Array* array() const { return array_.get(); }

  // Called once the server is sure to run. Opens an array's control socket.
  void begin();
  // Syncs every image, and removes that socket. Requests may still be in flight.
  void end();

 private:
  ServeOptions options_;
  WallClock clock_;
  std::atomic<bool> ending_ = false;
  std::unique_ptr<BlockDrive> lone_;
  std::vector<block::Namespace> namespaces_;
  std::unique_ptr<array::Array> array_;
  std::unique_ptr<array::ControlSocket> control_;
};

}  // namespace omniflash
