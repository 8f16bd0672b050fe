// Open CAS's iotrace. Its parser names each column after a field of the message ParsedEvent.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kIoTrace{
    .name = "iotrace",
    .title = "Open CAS iotrace CSV",
    .known_by = "its header",
    .columns = "device,time_ns,sector,sectors,op",
    .header = "device.id?,header.timestamp,io.lba,io.len,io.operation",
    .trust = Trust::kExact,
};

}  // namespace omniflash::sim
