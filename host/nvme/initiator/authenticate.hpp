// The host's half of DH-HMAC-CHAP.
#pragma once

#include <string>

#include "host/nvme/initiator/channel.hpp"

namespace omniflash::nvme {

// Proves this host on a queue that has just connected, and has the controller prove itself if the
// address has a key for it. Throws InputError if a key is missing or refused.
void authenticate(Channel& channel, const Address& address, const std::string& subsystem_nqn,
                  Clock& clock, Nanos deadline);

}  // namespace omniflash::nvme
