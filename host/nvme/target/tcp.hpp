#pragma once

#include "host/nvme/socket.hpp"
#include "host/nvme/target/queue.hpp"

namespace omniflash::nvme {

// Speaks NVMe/TCP on any stream socket that does not block.
std::shared_ptr<Queue> make_tcp_queue(Subsystem& subsystem, FileDescriptor socket,
                                      const Port& local, const Port& peer);

}  // namespace omniflash::nvme
