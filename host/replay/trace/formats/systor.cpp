// The Systor '17 traces of virtual desktops. A request that had no response has no operation.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {
namespace {

class SystorReader : public TableReader {
  using TableReader::TableReader;

  Row read_fields() override {
    const bool whole = fields_.size() >= layout_.fewest_fields;
    if (whole && fields_[layout_.columns.op].empty()) return Row::kNoOperation;
    return TableReader::read_fields();
  }
};

}  // namespace

extern const Format kSystor{
    .name = "systor",
    .title = "Systor '17 CSV",
    .known_by = "six columns, with decimal Unix seconds first and a letter third",
    .columns = "time_s,_,op,lun,offset_bytes,bytes",
    .header = "Timestamp,Response,IOType,LUN,Offset,Size",
    .suits =
        [](const Trial& trial, Rows) {
          return trial.decimal_times() && trial.few_devices() && trial.sizes_in_whole_sectors() &&
                 trial.most([](const Record& r) { return r.time.whole / 1'000'000'000 == 1; });
        },
    .open = open_reader<SystorReader>,
};

}  // namespace omniflash::sim
