#include "host/replay/trace/format.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace omniflash::sim {

Fields Layout::names() const {
  std::string_view text = header;
  if (is_comment(text)) text.remove_prefix(std::min(text.find_first_not_of("#%/ \t"), text.size()));
  return {text, header_separator};
}

bool is_device_number(std::string_view text) {
  return text.size() > 2 && std::ranges::count(text, ',') == 1 &&
         std::ranges::all_of(text, [](char c) { return is_digit(c) || c == ','; });
}

bool Reader::read_time(std::string_view text) {
  const auto time = parse_stamp(text, layout_.mark);
  if (time) {
    record_.time = *time;
  } else {
    bad_number("time", text, "a number or an ISO 8601 time");
  }
  return time.has_value();
}

Row Reader::read_request(std::string_view offset, std::string_view size, std::string_view op) {
  constexpr std::string_view kCount = "a whole number of 0 or more";
  const auto action = layout_.coding->parse(op);
  if (!action) {
    return malformed(fmt::format("the operation {} is unknown, where operations are {}",
                                 quoted_text(op), layout_.coding->meaning));
  }
  record_.action = *action;
  record_.op_is_number = is_digit(op[0]);
  if (*action == Action::kOther) return Row::kNoData;
  const auto length = parse_count(size, layout_.mark);
  if (!length) return bad_number("size", size, kCount);
  if (*length == 0) return Row::kNoData;
  const auto first = parse_count(offset, layout_.mark);
  if (!first) return bad_number("offset", offset, kCount);
  if (was_rounded(offset)) {
    return malformed(fmt::format("the offset {} has lost its last digits; save numbers in full",
                                 quoted_text(offset)));
  }
  record_.offset = *first;
  record_.size = *length;
  return Row::kRequest;
}

bool Reader::counts(Stage stage) {
  record_.stage = stage;
  if (!layout_.stage) return stage != Stage::kOther;
  return stage == layout_.stage || (stage == Stage::kRequeue && layout_.stage == Stage::kIssue);
}

Row Reader::malformed(std::string cause) {
  cause_ = std::move(cause);
  return Row::kMalformed;
}

Row Reader::bad_number(std::string_view role, std::string_view text, std::string_view expected) {
  const auto reads = [&](Mark mark) {
    return role == "time" ? parse_stamp(text, mark).has_value()
                          : parse_count(text, mark).has_value();
  };
  const bool point = reads(Mark::kPoint);
  const bool comma = reads(Mark::kComma);
  if (!point && !comma) {
    return malformed(fmt::format("the {} {} is not {}", role, quoted_text(text), expected));
  }
  return malformed(fmt::format(
      "the {} {} {}; save numbers with a decimal point and nothing between thousands", role,
      quoted_text(text),
      point && comma ? "could have a decimal mark or a mark between thousands"
                     : "marks decimals or thousands in another way than the rest of the file"));
}

Row TableReader::read(std::string_view line) {
  fields_.split(line, layout_.separator);
  if (fields_.empty()) return Row::kText;
  const Row row = read_fields();
  // Files that were joined repeat their header.
  return row == Row::kMalformed && line == layout_.header ? Row::kText : row;
}

Row TableReader::read_fields() {
  constexpr std::int64_t kDay = 86'400;
  const Columns& columns = layout_.columns;
  const std::size_t count = fields_.size();
  if (count < layout_.fewest_fields || count > layout_.most_fields) {
    return malformed(fmt::format("{} field{} where {} are expected", count, count == 1 ? "" : "s",
                                 std::clamp(count, layout_.fewest_fields, layout_.most_fields)));
  }
  if (columns.stage != Columns::kAbsent) {
    const auto stage = parse_stage(fields_[columns.stage]);
    if (!stage) {
      return malformed(fmt::format("the stage {} is not one such as Q, D, C, issue or complete",
                                   quoted_text(fields_[columns.stage])));
    }
    if (!counts(*stage)) return Row::kOtherEvent;
  }
  if (!read_time(fields_[columns.time])) return Row::kMalformed;
  if (record_.time.kind == Stamp::Kind::kTimeOfDay) {  // past midnight, the nearest day is meant
    record_.time.whole +=
        std::max<std::int64_t>(last_second_ - record_.time.whole + kDay / 2, 0) / kDay * kDay;
    last_second_ = record_.time.whole;
  }
  if (!read_device()) return Row::kMalformed;
  return read_request(fields_[columns.offset], fields_[columns.size], fields_[columns.op]);
}

bool TableReader::read_device() {
  record_.device.clear();
  for (const std::size_t column : layout_.columns.device) {
    const std::string_view name = fields_[column];
    const bool numbered = layout_.numbered_devices && column == layout_.columns.device.back();
    // A damaged cell must not become a device of its own, nor 7.0 another one than 7.
    if (numbered && (name.empty() || !std::ranges::all_of(name, is_digit))) {
      const auto number = parse_stamp(name, layout_.mark);
      if (!number) {
        malformed(
            fmt::format("the device {} is not a number, as the others are", quoted_text(name)));
        return false;
      }
      record_.device += number->billionths == 0 ? std::to_string(number->whole) : std::string(name);
    } else {
      for (const char c : name) record_.device.push_back(to_lower(c));
    }
    record_.device.push_back('\n');
  }
  return true;
}

bool Trial::decimal_times() const {
  return share([](const Record& r) { return r.time.decimal(); }) > 0;
}

bool Trial::times_run_one_way() const {
  std::size_t rises = 0;
  std::size_t falls = 0;
  for (std::size_t index = 1; index < records.size(); ++index) {
    rises += records[index].time > records[index - 1].time ? 1 : 0;
    falls += records[index].time < records[index - 1].time ? 1 : 0;
  }
  return std::min(rises, falls) <= 2 + records.size() / 4;
}

bool Trial::few_devices() const {
  return most([](const Record& r) { return r.device.size() <= 6; });
}

bool Trial::sizes_in_whole_sectors() const {
  return most([](const Record& r) { return r.size % kSectors.scale == 0; });
}

bool Trial::sizes_look_like_bytes() const {
  // 4096 sectors are 2 MiB, which is more than most kernels ever issue.
  const double large = share([](auto& r) { return r.size >= 4096 && r.action != Action::kTrim; });
  return large > 0.5 || (large > 0 && share([](auto& r) { return r.size % 512 == 0; }) > 0.99);
}

}  // namespace omniflash::sim
