// The CloudPhysics traces as libCacheSim writes them in CSV.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kVscsi{
    .name = "vscsi",
    .title = "CloudPhysics vSCSI CSV",
    .known_by = "five columns, with a SCSI opcode third",
    .columns = "_,time_us,op,bytes,sector",
    .header = "version,time,op,size,lbn",
    .coding = &kScsiHex,
    .trust = Trust::kVaried,
    .suits = [](const Trial& trial,
                Rows) { return trial.sizes_in_whole_sectors() && trial.times_run_one_way(); },
};

}  // namespace omniflash::sim
