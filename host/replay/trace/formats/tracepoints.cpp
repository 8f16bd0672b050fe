// The kernel's block tracepoints, as ftrace, trace-cmd report and perf script print them:
//   task ... time: [block:]block_rq_issue: device rwbs [bytes] [(command)] sector + sectors ...
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {
namespace {

// The place of the event's name, which stands before a device's number; or the number of fields.
std::size_t find_event(const Fields& fields) {
  for (std::size_t at = 0; at + 1 < fields.size(); ++at) {
    if (fields[at].ends_with(':') && is_word(fields[at].substr(0, 5), "block") &&
        is_device_number(fields[at + 1])) {
      return at;
    }
  }
  return fields.size();
}

class TracepointReader : public Reader {
  using Reader::Reader;

  Row read(std::string_view line) override {
    fields_.split_plainly(line, kBlanks);
    const std::size_t event = find_event(fields_);
    if (event == fields_.size()) return read_other(line);
    auto name = fields_[event].substr(0, fields_[event].size() - 1);
    name.remove_prefix(name.rfind(':') + 1);
    // block_io_start and block_bio_complete would repeat what these say.
    const bool known = listed(
        " block_rq_issue block_rq_complete block_rq_insert block_rq_requeue block_bio_queue ",
        name);
    if (!counts(known ? *parse_stage(name) : Stage::kOther)) return Row::kOtherEvent;
    std::size_t plus = event + 4;
    while (plus < fields_.size() && fields_[plus] != "+") ++plus;
    if (plus + 2 >= fields_.size()) return malformed("the event is cut short");
    // perf may print a count between the time and the event.
    std::size_t time = event;
    while (time > 0 && !fields_[time - 1].ends_with(':')) --time;
    if (time == 0) return malformed("the event has no time");
    if (!read_time(fields_[time - 1].substr(0, fields_[time - 1].size() - 1)))
      return Row::kMalformed;
    if (record_.time.places == 0 && !layout_.named.time_unit) {
      return malformed("the trace clock counts ticks, not seconds; give their --time-unit");
    }
    record_.device = fields_[event + 1];
    return read_request(fields_[plus - 1], fields_[plus + 1], fields_[event + 2]);
  }

  // Any other event, or a line of a stack.
  Row read_other(std::string_view line) {
    for (const auto field : fields_) {
      if (field == "[LOST" || field == "PERF_RECORD_LOST" || field == "DROPPED]") {
        return Row::kLostEvents;
      }
    }
    const std::size_t issue = line.find("block_rq_issue:");
    return issue == std::string_view::npos ? Row::kOtherEvent : malformed("the event is cut short");
  }
};

// Whether the line has a block event whose name starts with `prefix`.
bool has_event(std::string_view line, std::string_view prefix) {
  if (line.find(':') == std::string_view::npos) return false;
  Fields fields;
  fields.split_plainly(line, kBlanks);
  const std::size_t event = find_event(fields);
  return event < fields.size() && is_word(fields[event].substr(0, prefix.size()), prefix);
}

}  // namespace

extern const Format kFtrace{
    .name = "ftrace",
    .title = "ftrace text",
    .known_by = "`# tracer:`, or events such as `block_rq_issue:`; `trace-cmd report` is the same",
    .columns = "time_s,sector,sectors,op",
    .trust = Trust::kExact,
    .is_mark =
        [](std::string_view line) {
          return line.starts_with("# tracer:") || has_event(line, "block_");
        },
    .open = open_reader<TracepointReader>,
};

extern const Format kPerf{
    .name = "perf",
    .title = "perf script text",
    .known_by = "events such as `block:block_rq_issue:`",
    .columns = "time_s,sector,sectors,op",
    .trust = Trust::kExact,
    .is_mark = [](std::string_view line) { return has_event(line, "block:"); },
    .open = open_reader<TracepointReader>,
};

}  // namespace omniflash::sim
