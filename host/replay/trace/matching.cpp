#include "host/replay/trace/matching.hpp"

#include <algorithm>

#include "host/replay/trace/units.hpp"

namespace omniflash::sim {
namespace {

// Whether they mostly rise or mostly fall, as a column of latencies would not.
bool times_run_one_way(const std::vector<Record>& records) {
  std::size_t rises = 0;
  std::size_t falls = 0;
  for (std::size_t index = 1; index < records.size(); ++index) {
    const Stamp& before = records[index - 1].time;
    const Stamp& after = records[index].time;
    const auto order =
        std::pair(after.whole, after.billionths) <=> std::pair(before.whole, before.billionths);
    rises += order > 0 ? 1 : 0;
    falls += order < 0 ? 1 : 0;
  }
  return std::min(rises, falls) <= 2 + records.size() / 4;
}

// Several formats are five numbers a row, so the values must suit the format too.
bool suits(const Format& format, const std::vector<Record>& records) {
  const auto most = [&](auto holds) {
    return std::ranges::count_if(records, holds) * 2 > std::ssize(records);
  };
  const bool decimal = std::ranges::any_of(records, [](auto& r) { return r.time.decimal; });
  // Not a sector number in the device's column.
  const bool few_devices = most([](auto& r) { return r.device.size() <= 6; });
  const auto whole_sectors = [](auto& r) { return r.size % kSectors.scale == 0; };
  if (format.name == "heimdall") return decimal && sizes_look_like_bytes(records);
  if (format.name == "disksim") return decimal && few_devices;
  if (format.name == "ssdsim") return few_devices || !parse_count(records[0].device.substr(0, 1));
  const bool numbered = most([](auto& r) { return r.op_is_number; });
  if (format.name == "tencent") {
    return numbered && most([](auto& r) { return r.time.whole >= 1'000'000'000; });
  }
  if (format.name == "vscsi") return most(whole_sectors);
  if (format.name == "flashnet") {
    return numbered && most(whole_sectors) &&
           most([](auto& r) { return r.offset % kSectors.scale == 0; });
  }
  // These differ from other tables only in their times.
  if (format.name == "msr")
    return most([](auto& r) { return r.time.whole > 100'000'000'000'000'000; });
  if (format.name == "spc") return times_run_one_way(records) && (decimal || most(whole_sectors));
  if (format.name == "alibaba") return times_run_one_way(records) && few_devices;
  // A fio log is known by its first line instead.
  return format.syntax != Syntax::kFio2 && format.syntax != Syntax::kFio3;
}

// blkparse shows a request at each stage. The issue to the driver is what a drive sees.
char blkparse_event(Lines lines, Layout layout) {
  for (const char event : {'d', 'q', 'i', 'c'}) {
    layout.blkparse_event = event;
    if (!try_layout(lines, layout, lines.size()).records.empty()) return event;
  }
  return 'd';
}

}  // namespace

Layout fitted_layout(Lines lines, const Format& format, char separator) {
  Layout layout = layout_of(format, separator);
  layout.decimal_comma = uses_decimal_comma(lines, layout);
  if (format.syntax == Syntax::kBlkparse && lines.front().text.find(',') != std::string::npos) {
    layout.blkparse_event = blkparse_event(lines, layout);
  }
  return layout;
}

std::optional<Layout> best_known_layout(Lines lines, char separator) {
  std::optional<Layout> best;
  std::size_t fewest = kTrialRows;
  for (const Format& format : known_formats()) {
    const Layout layout = fitted_layout(lines, format, separator);
    const Trial trial = try_layout(lines, layout);
    if (trial.records.empty() || trial.malformed > trial.records.size()) continue;
    // A format that is more lenient must not win by swallowing another's damaged row.
    if (best && trial.malformed + 1 + trial.records.size() / 10 >= fewest) continue;
    if (!suits(format, trial.records)) continue;
    best = layout;
    fewest = trial.malformed;
  }
  return best;
}

Layout named_layout(Lines lines, const Columns& columns, char separator) {
  Layout layout = layout_of(csv_format(), separator);
  layout.columns = columns;
  layout.fewest_fields = columns.needed();
  layout.most_fields = std::max(columns.count, usual_width(split_rows(lines, separator)));
  layout.decimal_comma = uses_decimal_comma(lines, layout);
  if (columns.coding) {
    layout.coding = *columns.coding;
    return layout;
  }
  std::size_t most = 0;
  Layout best = layout;
  for (const OpCoding coding : {OpCoding::kWords, OpCoding::kOneIsRead, OpCoding::kScsi}) {
    layout.coding = coding;
    const std::size_t read = try_layout(lines, layout).records.size();
    if (read > most * 2) {
      most = read;
      best = layout;
    }
  }
  return best;
}

}  // namespace omniflash::sim
