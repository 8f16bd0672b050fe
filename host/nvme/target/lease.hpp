// Our runtime keeps a drive's file layer and caches on its own side, so one opener at a time holds
// the drive, as it would hold an image. The lease outlasts a dropped connection.
#pragma once

#include <memory>

#include "host/nvme/target/controller.hpp"
#include "host/nvme/target/settings.hpp"

namespace omniflash::nvme {

class Window;

class Lease {
 public:
  // Windows come from `device`, and there is no lease if it is null.
  Lease(Device* device, const Limits& limits) : device_(device), limits_(limits) {}

  // The vendor command. kNotReady asks the host to try again soon.
  Status take(const std::shared_ptr<Controller>& controller, const Sqe& command, Nanos now);
  // Null for any controller but the holder.
  std::shared_ptr<Window> window_of(const Controller& controller) const;
  // Both do nothing for any controller but the holder.
  void release(const Controller& controller);
  void cut_off(const Controller& controller, Nanos now);

 private:
  using Token = std::array<std::uint32_t, 4>;

  Device* device_;
  const Limits& limits_;
  std::shared_ptr<Controller> holder_;  // the last one, also after its release
  bool held_ = false;
  Token token_{};
  std::shared_ptr<Window> window_;
  Nanos cut_off_at_ = kNever;
};

}  // namespace omniflash::nvme
