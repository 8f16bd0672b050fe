// blkparse's default output: device cpu sequence time pid event rwbs sector + sectors [process].
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {
namespace {

// Reading a pipe, blkparse takes the first event that it sees as time 0, and prints an earlier one
// as 2^64 ns less its lead. Some versions cut the seconds to 32 bits.
void unwrap(Stamp& time) {
  constexpr std::int64_t kLongestLead = 3600;
  for (const std::int64_t seconds : {18'446'744'073, 18'446'744'073 % (std::int64_t{1} << 32U)}) {
    if (time.whole > seconds || time.whole < seconds - kLongestLead) continue;
    time.whole -= seconds;
    time.go_back(709'551'616);
  }
}

class BlkparseReader : public Reader {
  using Reader::Reader;

  Row read(std::string_view line) override {
    fields_.split_plainly(line, kBlanks);
    if (!is_device_number(fields_[0])) return read_summary();
    if (fields_.size() < 7) return malformed("the event is cut short");
    if (!counts(parse_stage(fields_[5]).value_or(Stage::kOther))) return Row::kOtherEvent;
    if (fields_.size() < 10 || fields_[8] != "+") {
      // A flush or a pass-through command has no range, but still ends in its process.
      return line.find(']') != std::string_view::npos ? Row::kNoData
                                                      : malformed("the event is cut short");
    }
    if (!read_time(fields_[3])) return Row::kMalformed;
    unwrap(record_.time);
    record_.device = fields_[0];
    return read_request(fields_[7], fields_[9], fields_[6]);
  }

  // The statistics that end a run, and the word on each file that blkparse opens.
  Row read_summary() {
    if (is_word(fields_[0], "skips:")) return Row::kNewRun;
    bool summary = is_word(fields_[0], "input") || fields_.back().ends_with(')');
    for (const auto field : fields_) summary = summary || field.ends_with(':');
    return summary ? Row::kText : malformed("not a blkparse event");
  }
};

bool is_event(std::string_view line) {
  Fields fields;
  fields.split_plainly(line, kBlanks);
  return fields.size() >= 7 && is_device_number(fields[0]) && parse_count(fields[2]) &&
         parse_stamp(fields[3]) && parse_count(fields[4]) && parse_stage(fields[5]);
}

}  // namespace

extern const Format kBlkparse{
    .name = "blkparse",
    .title = "blkparse text",
    .known_by = "lines in its default layout",
    .columns = "time_s,sector,sectors,op",
    .trust = Trust::kExact,
    .is_mark = is_event,
    .open = open_reader<BlkparseReader>,
};

}  // namespace omniflash::sim
