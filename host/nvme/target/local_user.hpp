// Who is at the other end of a TCP connection within this machine.
#pragma once

#include <sys/types.h>

#include <optional>

#include "driver/base/file_descriptor.hpp"

namespace omniflash::nvme {

// The user who made the peer's socket. Nothing if that is on another machine or has been closed,
// or if the kernel does not tell.
std::optional<uid_t> local_user_of(const FileDescriptor& connection);

}  // namespace omniflash::nvme
