// The steps by which a host gets a controller and an I/O queue from the target at an address.
#pragma once

#include <memory>

#include "driver/base/error.hpp"
#include "host/nvme/initiator/channel.hpp"

namespace omniflash::nvme {

// Each end gives the other up after this long with no word.
constexpr Nanos kKeepAliveNs = 10 * kSecond;
constexpr Nanos kRetryEveryNs = 100 * kMillisecond;

// The target has answered, and to try again would not change the answer.
class Refusal : public Error {
 public:
  using Error::Error;
};

struct Association {
  // Finds the subsystem by discovery, and connects to it. Throws InputError if it is not an
  // omniflash drive or does not allow this host, and Error for anything else.
  Association(const Address& address, Clock& clock, Nanos deadline);

  // Tells the target that this host is leaving, and has not been cut off.
  void shut_down(Clock& clock, Nanos deadline) const;

  std::unique_ptr<Channel> admin;
  std::unique_ptr<Channel> io;
  std::uint64_t pages = 0;
  bool holds_files = false;
};

}  // namespace omniflash::nvme
