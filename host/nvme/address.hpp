// The names of ports, hosts and subsystems, as users write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "host/nvme/protocol.hpp"

namespace omniflash::nvme {

enum class Fabric : std::uint8_t { kRdma = 1, kTcp = 3 };  // as in the discovery log

struct Port {
  Fabric fabric = Fabric::kTcp;
  std::string host;
  std::uint16_t number = 0;

  // Such as nvme-tcp://127.0.0.1:4420.
  std::string url() const;
};

// HOST:PORT, [IPV6]:PORT, HOST for port 4420, or PORT for loopback. Throws InputError.
Port parse_port(Fabric fabric, std::string_view text);

// A remote drive: nvme-tcp://HOST:PORT or nvme-rdma://HOST:PORT, then ?NAME=VALUE&...
struct Address {
  Port port;
  std::string host_nqn;             // hostnqn
  std::string key_file;             // key
  std::string controller_key_file;  // controller_key: the target must prove that it holds this one
  bool digests = true;              // digests: on or off; only TCP has them
  bool background = false;          // priority: foreground or background
  Nanos reconnect_ns = 20 * kSecond;  // reconnect, in seconds: how long commands outlast an outage
};

bool is_remote(std::string_view name);
// Throws InputError.
Address parse_address(std::string_view url);

// Whether it opens with "nqn.", has at most 223 bytes, and has no control character.
bool is_nqn(std::string_view text);
// Throws an InputError that names `option` unless it is.
void require_nqn(std::string_view text, std::string_view option);
// The same for the same `name` on this machine, and different on any other.
Uuid uuid_of(std::string_view name);
std::string nqn_of(const Uuid& uuid);

}  // namespace omniflash::nvme
