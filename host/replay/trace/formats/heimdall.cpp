// Heimdall's traces: DiskSim's columns, with bytes in place of sectors.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kHeimdall{
    .name = "heimdall",
    .title = "Heimdall text",
    .known_by = "five columns, with decimal times and sizes in bytes",
    .columns = "time_ms,device,offset_bytes,bytes,op",
    .coding = &kOneIsRead,
    .trust = Trust::kVaried,
    .suits = [](const Trial& trial,
                Rows) { return trial.decimal_times() && trial.sizes_look_like_bytes(); },
};

}  // namespace omniflash::sim
