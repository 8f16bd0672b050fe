// One host's association with the target: an admin queue, and the I/O queues that joined it.
#pragma once

#include <array>
#include <string>

#include "host/nvme/protocol.hpp"
#include "host/nvme/target/access.hpp"

namespace omniflash::nvme {

class Queue;

// A keep-alive timeout is rounded up to a multiple of this.
constexpr Nanos kKeepAliveStepNs = kSecond;

constexpr Nanos keep_alive_of(std::uint32_t milliseconds) {
  return (milliseconds * kMillisecond + kKeepAliveStepNs - 1) / kKeepAliveStepNs * kKeepAliveStepNs;
}

struct Controller {
  std::uint16_t id = 0;
  bool discovery = false;
  std::string host_nqn;
  Uuid host_id{};
  Rights rights;
  std::array<Queue*, kMaxIoQueues + 1> queues{};  // by id; null unless open and admitted

  Nanos keep_alive_ns = 0;  // zero for no limit
  Nanos heard_at = 0;
  std::uint32_t configuration = 0;  // the CC and CSTS properties
  std::uint32_t status = 0;
  std::uint32_t event_mask = 0;
  unsigned event_requests = 0;
  bool write_cache = true;  // without it every change is flushed before it is answered
  unsigned running = 0;     // commands that other threads are working on

  bool ready() const { return status == 1; }
};

}  // namespace omniflash::nvme
