// Alibaba's cloud block storage traces of 2020.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kAlibaba{
    .name = "alibaba",
    .title = "Alibaba CSV",
    .known_by = "five columns, with a letter second and the time last",
    .columns = "device,op,offset_bytes,bytes,time_us",
    .header = "device_id,opcode,offset,length,timestamp",
    .suits =
        [](const Trial& trial, Rows) {
          return trial.times_run_one_way() && trial.few_devices() && trial.sizes_in_whole_sectors();
        },
};

}  // namespace omniflash::sim
