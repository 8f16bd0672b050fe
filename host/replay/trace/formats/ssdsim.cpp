// The five columns that SSDSim and MQSim read.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kSsdSim{
    .name = "ssdsim",
    .alias = "mqsim",
    .title = "SSDSim/MQSim text",
    .known_by = "five columns, with whole times",
    .columns = "time_ns,device,sector,sectors,op",
    .coding = &kOneIsRead,
    .trust = Trust::kVaried,
    .suits = [](const Trial& trial,
                Rows) { return trial.few_devices() || !is_digit(trial.records[0].device[0]); },
};

}  // namespace omniflash::sim
