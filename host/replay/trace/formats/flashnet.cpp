// What FlashNet's replayer logs. fio's logs have the same columns, with 0 for a read.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kFlashNet{
    .name = "flashnet",
    .title = "FlashNet CSV",
    .known_by =
        "five columns or more, with 0 or 1 third, and decimal times or the size again seventh",
    .columns = "time_ms,_,op,bytes,offset_bytes",
    .header = "ts_record,latency,io_type,size,offset",
    .coding = &kOneIsRead,
    .rows_may_be_longer = true,
    .suits =
        [](const Trial& trial, Rows rows) {
          const Fields& row = rows[rows.size() / 2];
          return (trial.decimal_times() || (row.size() > 6 && row[6] == row[3])) &&
                 trial.sizes_in_whole_sectors() && trial.most([](const Record& r) {
                   return r.op_is_number && r.offset % kSectors.scale == 0;
                 });
        },
};

}  // namespace omniflash::sim
