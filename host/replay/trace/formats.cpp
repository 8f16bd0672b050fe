#include "host/replay/trace/formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "driver/base/error.hpp"

namespace omniflash::sim {
namespace {

using enum OpCoding;
using enum Syntax;

constexpr std::array kFormats = std::to_array<Format>({
    {"blkparse", "blkparse text", kBlkparse, "time_s,sector,sectors,op", kWords, false},
    {"fio3", "a fio iolog, version 3", kFio3, "time_us,offset_bytes,bytes,op", kWords, false},
    {"fio2", "a fio iolog, version 2", kFio2, "time_us,offset_bytes,bytes,op", kWords, false},
    {"msr", "MSR Cambridge CSV", kTable, "filetime,host,disk,op,offset_bytes,bytes,_", kWords,
     false},
    {"fiu", "FIU text", kFiu, "time_ns,_,_,sector,sectors,op,major,minor,_", kWords, false},
    {"spc", "SPC text", kOpenTable, "device,sector,bytes,op,time_s", kWords, false},
    {"alibaba", "Alibaba CSV", kTable, "device,op,offset_bytes,bytes,time_us", kWords, false},
    {"vscsi", "CloudPhysics vSCSI CSV", kTable, "_,time_us,op,bytes,sector", kScsi, false},
    {"heimdall", "Heimdall text", kTable, "time_ms,device,offset_bytes,bytes,op", kOneIsRead, true},
    {"disksim", "DiskSim text", kTable, "time_ms,device,sector,sectors,op", kDiskSimFlags, true},
    {"ssdsim", "SSDSim/MQSim text", kTable, "time_ns,device,sector,sectors,op", kOneIsRead, true},
    {"tencent", "Tencent CBS CSV", kTable, "time_s,sector,sectors,op,volume", kOneIsWrite, false},
    {"flashnet", "FlashNet CSV", kOpenTable, "time_ms,_,op,bytes,offset_bytes", kOneIsRead, false},
});

constexpr Format kCsv{"csv", "a table with named columns", kTable, "", kOneIsRead, true};

std::string_view expected_ops(OpCoding coding) {
  switch (coding) {
    case kOneIsRead:
      return "1 (read), 0 (write), or a word such as read, write or trim";
    case kOneIsWrite:
      return "0 (read), 1 (write), or a word such as read, write or trim";
    case kDiskSimFlags:
      return "DiskSim's flags in hexadecimal";
    case kScsi:
      return "a SCSI opcode in hexadecimal";
    default:
      return "a word such as R, W, read, write or trim";
  }
}

// "8,16": a major and a minor number.
bool is_device_number(std::string_view text) {
  return text.find(',') != std::string_view::npos && text.size() > 2 &&
         text.find_first_not_of("0123456789,") == std::string_view::npos;
}

// blkparse's statistics, and its word on each file that it opens.
bool is_blkparse_summary(const Fields& fields) {
  return is_word(fields[0], "input") || fields.back().ends_with(')') ||
         std::ranges::any_of(fields, [](auto field) { return field.ends_with(':'); });
}

}  // namespace

std::span<const Format> known_formats() { return kFormats; }

const Format& csv_format() { return kCsv; }

const Format& format_named(std::string_view name) {
  if (is_word(name, "mqsim")) name = "ssdsim";
  if (is_word(name, kCsv.name)) return kCsv;
  std::string names;
  for (const Format& format : kFormats) {
    if (is_word(name, format.name)) return format;
    names.append(format.name).append(", ");
  }
  throw InputError(
      fmt::format("--format {} is not a format: use {}mqsim or csv", quoted_text(name), names));
}

Layout layout_of(const Format& format, char separator) {
  Layout layout{.format = &format,
                .columns = name_columns(format.columns),
                .coding = format.coding,
                .separator = format.syntax == kBlkparse ? kBlanks : separator};
  layout.fewest_fields = layout.columns.needed();
  layout.most_fields = format.syntax == kOpenTable ? Columns::kAbsent : layout.columns.count;
  return layout;
}

Row RowReader::read(Fields& fields) {
  if (fields.empty()) return Row::kIgnored;
  switch (layout_.format->syntax) {
    case kBlkparse:
      return read_blkparse(fields);
    case kFio2:
    case kFio3:
      return read_fio(fields);
    case kFiu:
      while (fields.size() > layout_.most_fields && fields.size() > 3 && !parse_count(fields[3])) {
        fields.erase(fields.begin() + 3);
      }
      return read_table(fields);
    default:
      return read_table(fields);
  }
}

Row RowReader::read_table(const Fields& fields) {
  const Columns& columns = layout_.columns;
  if (fields.size() < layout_.fewest_fields || fields.size() > layout_.most_fields) {
    const auto due = std::clamp(fields.size(), layout_.fewest_fields, layout_.most_fields);
    return malformed(fmt::format("{} field{} where {} are expected", fields.size(),
                                 fields.size() == 1 ? "" : "s", due));
  }
  if (!read_time(fields[columns.time])) return Row::kMalformed;
  record_.device.clear();
  for (const std::size_t column : columns.device) {
    record_.device.append(lowered(fields[column])).push_back('\n');
  }
  return read_request(fields[columns.offset], fields[columns.size], fields[columns.op]);
}

// device cpu sequence time pid event rwbs sector + sectors [process]
Row RowReader::read_blkparse(const Fields& fields) {
  if (!is_device_number(fields[0])) {
    return is_blkparse_summary(fields) ? Row::kIgnored : malformed("not a blkparse event");
  }
  if (fields.size() < 7) return malformed("the event is cut short");
  if (!is_word(fields[5], {&layout_.blkparse_event, 1})) return Row::kIgnored;
  if (fields.size() < 10 || fields[8] != "+") {
    // A flush or a pass-through command has no range, but still ends in its process.
    return fields.back().ends_with(']') ? Row::kIgnored : malformed("the event is cut short");
  }
  if (!read_time(fields[3])) return Row::kMalformed;
  record_.device = fields[0];
  return read_request(fields[7], fields[9], fields[6]);
}

// [time] file action [offset length]
Row RowReader::read_fio(const Fields& fields) {
  // fio appends, so one file may hold several logs.
  if (fields.size() > 1 && is_word(fields[0], "fio") && is_word(fields[1], "version")) {
    return Row::kIgnored;
  }
  if (is_word(fields[0].substr(0, 11), "fio version")) return Row::kIgnored;
  const bool timed = layout_.format->syntax == kFio3;
  if (timed && !read_time(fields[0])) return Row::kMalformed;
  const auto rest = std::span(fields).subspan(timed ? 1 : 0);
  if (rest.size() == 2 &&
      (is_word(rest[1], "add") || is_word(rest[1], "open") || is_word(rest[1], "close"))) {
    return Row::kIgnored;
  }
  if (!timed && rest.size() >= 3 && is_word(rest[1], "wait")) {
    const auto wait = parse_count(rest[2]);
    if (!wait || *wait >> 40U != 0) {
      return malformed(fmt::format("cannot wait {} microseconds", quoted_text(rest[2])));
    }
    record_.time.whole += static_cast<std::int64_t>(*wait);
    return Row::kIgnored;
  }
  if (rest.size() != 4) return malformed("expected a file, an action, an offset and a length");
  record_.device = rest[0];
  return read_request(rest[2], rest[3], rest[1]);
}

Row RowReader::read_request(std::string_view offset, std::string_view size, std::string_view op) {
  const auto action = parse_action(op, layout_.coding);
  if (!action) {
    return malformed(
        fmt::format("the operation {} is not {}", quoted_text(op), expected_ops(layout_.coding)));
  }
  record_.action = *action;
  record_.op_is_number = op[0] >= '0' && op[0] <= '9';
  const auto first = parse_count(offset);
  const auto length = parse_count(size);
  if (*action != Action::kOther && (!first || !length)) {
    return malformed(fmt::format("the {} {} is not a whole number of 0 or more",
                                 first ? "size" : "offset", quoted_text(first ? size : offset)));
  }
  record_.offset = first.value_or(0);
  record_.size = length.value_or(0);
  return Row::kRequest;
}

bool RowReader::read_time(std::string_view text) {
  const auto time = parse_stamp(text, layout_.decimal_comma);
  if (time) {
    record_.time = *time;
  } else {
    cause_ = fmt::format("the time {} is not a number or an ISO 8601 time", quoted_text(text));
  }
  return time.has_value();
}

Row RowReader::malformed(std::string cause) {
  cause_ = std::move(cause);
  return Row::kMalformed;
}

}  // namespace omniflash::sim
