// What `omniflash serve` opens, whatever the protocol: one raw drive, or several as an array.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/block/array/assembly.hpp"
#include "host/open/raw_drive.hpp"

namespace omniflash {

namespace array {
class Array;
class ControlSocket;
}  // namespace array

struct ServeOptions {
  // Takes one of the settings that cli/array_options.py makes. Returns false for any other key.
  bool set(std::string_view key, const std::string& value);

  std::vector<std::string> drives;  // images, or the addresses of remote drives
  BackendOptions backend;
  // An array's member is no use to a block client, but is just what another host's array needs.
  bool allow_lone_member = false;
  // A lone drive may hold a file store, if the protocol keeps block clients from writing to it.
  bool allow_files = false;

  // For an array.
  std::vector<std::string> overwrite;  // some of `drives`, spelt the same
  std::filesystem::path control;
  std::uint64_t chunk_bytes = 0;  // zero for the array's own, or the default
  array::Windows windows = array::Windows::kStatic;
  std::uint64_t rebuild_bytes_per_s = 0;
};

class ServedDrive {
 public:
  // Opens and recovers the drives, and makes an array of them if they are blank.
  explicit ServedDrive(const ServeOptions& options);
  ~ServedDrive();

  block::BlockDevice& blocks();
  Clock& clock() { return clock_; }
  // Null for an array.
  Backend* backend() { return lone_ ? &lone_->backend() : nullptr; }
  Device* device() { return lone_ ? &lone_->device() : nullptr; }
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
  std::unique_ptr<RawDrive> lone_;
  std::unique_ptr<array::Array> array_;
  std::unique_ptr<array::ControlSocket> control_;
};

// Opens the drives and works out their array, with no write. One that is gone or unreachable is
// passed over, with a warning, if the rest are an array that can do without it.
array::Assembly open_members(const ServeOptions& serve, const array::Options& options,
                             bool may_create);

// How to run an array of these drives. Warnings go to standard error.
array::Options array_options(const ServeOptions& serve);

}  // namespace omniflash
