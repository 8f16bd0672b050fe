// The FIU traces, whose rows end in an MD5 of the data.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {
namespace {

class FiuReader : public TableReader {
  using TableReader::TableReader;

  Row read_fields() override {
    // The name of a process may hold blanks.
    if (fields_.size() > layout_.most_fields && layout_.most_fields > 3 &&
        !parse_count(fields_[3])) {
      const auto surplus = static_cast<std::ptrdiff_t>(fields_.size() - layout_.most_fields);
      fields_.erase(fields_.begin() + 3, fields_.begin() + 3 + surplus);
    }
    return TableReader::read_fields();
  }
};

}  // namespace

extern const Format kFiu{
    .name = "fiu",
    .title = "FIU text",
    .known_by = "nine columns, with a letter sixth and a hash last",
    .columns = "time_ns,_,_,sector,sectors,op,major,minor,_",
    .trust = Trust::kExact,
    .suits = [](const Trial&, Rows rows) { return rows[rows.size() / 2].back().size() >= 16; },
    .open = open_reader<FiuReader>,
};

}  // namespace omniflash::sim
