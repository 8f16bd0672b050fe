// A Windows event trace as xperf dumps it. Its header has a line for each kind of event, and a disk
// event is logged as it completes.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {
namespace {

bool is_disk_header(const Fields& fields) {
  return fields.size() > 2 && listed(" diskread diskwrite ", fields[0]) &&
         is_word(fields[1], "timestamp");
}

class EtwReader : public Reader {
  using Reader::Reader;

  Row read(std::string_view line) override {
    fields_.split(line, layout_.separator);
    if (fields_.empty()) return Row::kText;
    if (is_word(fields_[0], "beginheader")) return Row::kNewRun;
    if (is_word(fields_[0], "diskflush")) return is_number(field(1)) ? Row::kNoData : Row::kText;
    if (!listed(" diskread diskwrite ", fields_[0])) {
      return is_number(field(1)) ? Row::kOtherEvent : Row::kText;
    }
    if (is_disk_header(fields_)) {
      // Newer versions add columns, such as the CPU.
      offset_ = column_called(fields_, "ByteOffset");
      size_ = column_called(fields_, "IOSize");
      elapsed_ = column_called(fields_, "ElapsedTime");
      disk_ = column_called(fields_, "DiskNum");
      return Row::kText;
    }
    if (offset_ == Columns::kAbsent) return malformed("no header above names a ByteOffset");
    const auto elapsed = parse_count(field(elapsed_));
    if (!elapsed || *elapsed >> 32U != 0 || field(disk_).empty()) {
      return malformed("the event is cut short, or has no ElapsedTime and DiskNum");
    }
    if (!read_time(fields_[1])) return Row::kMalformed;
    record_.time.go_back(*elapsed * kBillion);
    record_.device = field(disk_);
    return read_request(field(offset_), field(size_), fields_[0]);
  }

  std::string_view field(std::size_t column) const {
    return column < fields_.size() ? fields_[column] : std::string_view();
  }

  std::size_t offset_ = Columns::kAbsent;
  std::size_t size_ = Columns::kAbsent;
  std::size_t elapsed_ = Columns::kAbsent;
  std::size_t disk_ = Columns::kAbsent;
};

bool is_mark(std::string_view line) {
  if (is_digit(trimmed(line)[0])) return false;
  for (const char separator : {',', ';', '\t', '|'}) {
    const Fields fields(line, separator);
    if (is_disk_header(fields) || (fields.size() == 1 && is_word(fields[0], "beginheader"))) {
      return true;
    }
  }
  return false;
}

}  // namespace

extern const Format kEtw{
    .name = "etw",
    .title = "a Windows ETW dump",
    .known_by = "xperf's header; a request is timed at `TimeStamp` less `ElapsedTime`",
    .columns = "time_us,offset_bytes,bytes,op",
    .trust = Trust::kExact,
    .logs_completions = true,
    .is_mark = is_mark,
    .open = open_reader<EtwReader>,
};

}  // namespace omniflash::sim
