// The MSR Cambridge traces, whose times are Windows file times.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kMsr{
    .name = "msr",
    .title = "MSR Cambridge CSV",
    .known_by = "seven columns, the first a Windows file time",
    .columns = "filetime,host,disk,op,offset_bytes,bytes,_",
    .header = "Timestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime?",
    .suits =
        [](const Trial& trial, Rows) {
          return trial.most([](const Record& r) { return r.time.whole > 100'000'000'000'000'000; });
        },
};

}  // namespace omniflash::sim
