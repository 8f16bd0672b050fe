// Tencent's Cloud Block Storage traces.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kTencent{
    .name = "tencent",
    .title = "Tencent CBS CSV",
    .known_by = "five columns, with whole Unix seconds first and 0 or 1 fourth",
    .columns = "time_s,sector,sectors,op,volume",
    .header = "Timestamp,Offset,Size,IOType,VolumeID",
    .coding = &kOneIsWrite,
    .suits =
        [](const Trial& trial, Rows) {
          return !trial.decimal_times() && trial.most([](const Record& r) {
            return r.op_is_number && r.action != Action::kTrim && r.time.whole >= 1'000'000'000 &&
                   r.time.whole < 3'000'000'000;
          });
        },
};

}  // namespace omniflash::sim
