// What a target serves, to whom, and within which limits.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/pacer.hpp"
#include "host/block/namespaces.hpp"
#include "host/nvme/address.hpp"
#include "host/nvme/auth/key.hpp"
#include "host/nvme/protocol.hpp"

namespace omniflash::nvme {

// What the SMART log tells of the flash.
struct Wear {
  bool read_only = false;
  bool degraded = false;
  unsigned spare_percent = 100;
  unsigned used_percent = 0;
  std::optional<std::uint64_t> written_pages;  // in its whole life
  std::uint64_t media_errors = 0;
};

// All that it points to must outlive the target, and run in wall time.
struct Served {
  std::function<block::BlockDevice&(Priority)> blocks;
  std::function<void(Priority, Work)> admit;  // for work that goes past `blocks`; may be empty
  Device* device = nullptr;                   // null for an array, which runs no kernels
  std::vector<block::Namespace> namespaces;   // empty if the drive is not divided
  // The namespace is then read-only, and only the holder of the lease changes the flash.
  bool holds_files = false;
  // Whether a foreground read or write would now only compute and never sleep, so that it needs no
  // thread of its own. Empty for no.
  std::function<bool()> never_sleeps;
  Uuid uuid{};
  std::function<Wear()> wear;  // empty if unknown
};

inline std::uint32_t highest_id(const Served& served) {
  return served.namespaces.empty() ? kNamespace : kMaxNamespaces;
}

struct Limits {
  unsigned controllers = 16;
  unsigned connections = 160;
  std::uint64_t window_bytes = std::uint64_t{1} << 30U;
  Nanos connect_ns = 10 * kSecond;     // for a new connection to connect and authenticate
  Nanos stall_ns = 30 * kSecond;       // for a peer that owes bytes, or takes none
  Nanos discovery_ns = 120 * kSecond;  // the keep-alive of a discovery controller that set none
  Nanos lease_ns = 10 * kSecond;       // for which nobody may take a lease whose holder was cut off
};

// One line of the keys file.
struct KeyedHost {
  std::string origin;  // the file and the line, for messages
  std::string nqn;
  auth::Key key;
  std::optional<auth::Key> controller_key;
  std::vector<std::string> namespaces;  // "*" is all
  bool may_lease = false;
};

struct TargetSettings {
  std::vector<Port> ports;
  std::string nqn;  // empty for one made from the drive's UUID
  // With none of these, only loopback is served, and only to this process's user and to root.
  std::vector<KeyedHost> keyed_hosts;
  std::vector<std::string> allowed_hosts;
  bool allow_anyone = false;
  std::vector<std::string> background_hosts;  // all their queues have low priority
  unsigned threads = 16;                      // block commands of each priority that run at once
  Limits limits;
  std::function<void(const std::string&)> warn;  // called from the thread that serves

  bool admits_by_user() const {
    return keyed_hosts.empty() && allowed_hosts.empty() && !allow_anyone;
  }
};

}  // namespace omniflash::nvme
