// The Identify structures and the log pages, as one controller's host sees them.
#pragma once

#include "host/nvme/target/controller.hpp"
#include "host/nvme/target/namespace.hpp"
#include "host/nvme/target/settings.hpp"

namespace omniflash::nvme {

constexpr std::uint32_t kNvmeVersion = 0x0001'0400;
constexpr unsigned kEventRequests = 4;

struct Pages {
  const TargetSettings& settings;
  const Served& served;
  const Controller& controller;
  const Port& reached_at;

  // On success both have filled all of `data`.
  Status identify(const Sqe& command, Buffer data) const;
  Status log(const Sqe& command, Buffer data) const;
};

}  // namespace omniflash::nvme
