// The Disk Usage table of Windows Performance Analyzer, copied or exported.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {
namespace {

class WpaReader : public TableReader {
 public:
  explicit WpaReader(const Layout& layout)
      : TableReader(layout), count_(column_called(layout.names(), "Count")) {}

 private:
  Row read_fields() override {
    if (count_ < fields_.size() && parse_count(fields_[count_], layout_.mark).value_or(1) != 1) {
      return malformed("the row sums several requests; export the table with nothing grouped");
    }
    return TableReader::read_fields();
  }

  std::size_t count_;
};

}  // namespace

extern const Format kWpa{
    .name = "wpa",
    .title = "a Windows Performance Analyzer table",
    .known_by = "its header",
    .columns = "op,time_s,bytes,offset_bytes,disk",
    .header = "IO Type,Init Time,Size,Min Offset,Disk?",
    .trust = Trust::kExact,
    .open = open_reader<WpaReader>,
};

}  // namespace omniflash::sim
