// The Storage Performance Council's format, as in the UMass traces.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kSpc{
    .name = "spc",
    .title = "SPC text",
    .known_by = "five columns or more, with a letter fourth and a decimal time fifth",
    .columns = "device,sector,bytes,op,time_s",
    .header = "ASU,LBA,Size,Opcode,Timestamp",
    .rows_may_be_longer = true,
    .suits = [](const Trial& trial,
                Rows) { return trial.decimal_times() && trial.times_run_one_way(); },
};

}  // namespace omniflash::sim
