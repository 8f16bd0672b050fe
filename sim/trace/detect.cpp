#include "sim/trace/detect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "driver/error.hpp"
#include "sim/trace/units.hpp"

namespace omniflash::sim {
namespace {

// Formats are tried on this many rows.
constexpr std::size_t kTrialRows = 400;

using Lines = std::span<const Line>;

std::vector<Fields> split_rows(Lines lines, char separator, std::size_t most = kTrialRows) {
  std::vector<Fields> rows;
  for (const Line& line : lines) {
    if (rows.size() == most) break;
    if (is_comment(line.text)) continue;
    split_fields(line.text, separator, rows.emplace_back());
    if (rows.back().empty()) rows.pop_back();
  }
  return rows;
}

// A title may hold a number or two, and a damaged row still holds several.
bool looks_like_data(const Fields& fields) {
  const auto numbers = std::ranges::count_if(
      fields, [](auto field) { return parse_stamp(field, true) || parse_count(field); });
  return numbers >= 3 || (numbers == 2 && fields.size() >= 4 && fields.size() <= 5);
}

char find_separator(Lines lines) {
  char best = kBlanks;
  std::ptrdiff_t most = 0;
  for (const char separator : {';', '|', '\t', ',', kBlanks}) {
    const auto rows = std::ranges::count_if(split_rows(lines, separator), [=](const Fields& row) {
      return row.size() >= 4 && looks_like_data(row);
    });
    // Blanks also split "1, 2, 3", so they must do clearly better.
    if (rows > (separator == kBlanks ? most + most / 4 : most)) {
      best = separator;
      most = rows;
    }
  }
  return best;
}

std::size_t usual_width(const std::vector<Fields>& rows) {
  std::map<std::size_t, std::size_t> counts;
  for (const Fields& row : rows) ++counts[row.size()];
  std::pair<std::size_t, std::size_t> best{0, 0};
  for (const auto& [width, count] : counts) best = std::max(best, {count, width});
  return best.second;
}

// "1,234" is a fraction, unless some other time shows that commas group thousands.
bool uses_decimal_comma(Lines lines, const Layout& layout) {
  if (layout.separator == ',') return false;
  return std::ranges::none_of(split_rows(lines, layout.separator), [&](const Fields& row) {
    if (layout.columns.time >= row.size()) return false;
    const auto time = row[layout.columns.time];
    return std::ranges::count(time, ',') + std::ranges::count(time, '.') > 1;
  });
}

struct Trial {
  std::vector<Record> records;
  std::size_t malformed = 0;
};

Trial try_layout(Lines lines, const Layout& layout, std::size_t most = kTrialRows) {
  Trial trial;
  RowReader reader(layout);
  for (Fields& row : split_rows(lines, layout.separator, most)) {
    const Row kind = reader.read(row);
    if (kind == Row::kMalformed) ++trial.malformed;
    if (kind != Row::kRequest || reader.record().action == Action::kOther) continue;
    if (reader.record().size != 0) trial.records.push_back(reader.record());
  }
  return trial;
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
  if (format.name == "tencent") return most([](auto& r) { return r.time.whole >= 1'000'000'000; });
  if (format.name == "flashnet" || format.name == "vscsi") return most(whole_sectors);
  // These two differ from other tables only in their times.
  if (format.name == "msr") return most([](auto& r) { return r.time.whole / 1'000'000 > 1e11; });
  if (format.name == "spc") return decimal || records.size() < 3 || most(whole_sectors);
  return true;
}

// blkparse shows a request at each stage. The issue to the driver is what a drive sees.
char blkparse_event(Lines lines, Layout layout) {
  for (const char event : {'d', 'q', 'i', 'c'}) {
    layout.blkparse_event = event;
    if (!try_layout(lines, layout, lines.size()).records.empty()) return event;
  }
  return 'd';
}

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

// Takes the last line above the rows that names the columns. A comment must name them all.
void find_header(Lines above, std::size_t width, char separator, Detection& found) {
  for (const Line& line : above) {
    std::string_view text = line.text;
    const bool comment = is_comment(text);
    if (comment) text.remove_prefix(std::min(text.find_first_not_of("#%/ \t"), text.size()));
    for (const char between : {separator, ',', kBlanks}) {
      Fields names;
      split_fields(text, between, names);
      const Columns columns = name_columns(names);
      const bool in_step = names.size() == width || (!comment && between == separator);
      if (in_step && columns.missing().empty()) {
        found.named = columns;
        found.header = line.text;
        break;
      }
      if (!comment && names.size() == width && !found.named.missing().empty()) {
        found.header = line.text;
      }
    }
  }
}

[[noreturn]] void refuse(const Line& line, const Detection& found, char separator,
                         const TraceOptions& options) {
  Fields names;
  split_fields(found.header, separator, names);
  const std::string cause =
      found.header.empty() ? fmt::format("{} is in no known trace format", quoted_text(line.text))
                           : fmt::format("the header {} names no {} column",
                                         quoted_text(found.header), name_columns(names).missing());
  throw InputError(fmt::format(
      "{}: line {}: {}; name the columns in order, as in --columns time,_,op,size,offset",
      options.name, line.number, cause));
}

Layout choose_layout(Lines rows, char separator, const Detection& found,
                     const TraceOptions& options) {
  if (!options.columns.empty()) return named_layout(rows, found.named, separator);
  const Format* given = options.format.empty() ? nullptr : &format_named(options.format);
  if (given != nullptr && given != &csv_format()) return fitted_layout(rows, *given, separator);
  const bool named = found.named.missing().empty();
  if (given == nullptr) {
    auto known = best_known_layout(rows, separator);
    if (known && !named) return *known;
    // A header that agrees with a known format leaves it that format.
    if (known && known->columns.same_places(found.named)) {
      known->coding = found.named.coding.value_or(known->coding);
      if (found.named.device.size() > known->columns.device.size()) {
        known->columns.device = found.named.device;
        known->fewest_fields = known->columns.needed();
      }
      return *known;
    }
  }
  if (!named) refuse(rows.front(), found, separator, options);
  return named_layout(rows, found.named, separator);
}

}  // namespace

bool is_comment(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('"')) line.remove_prefix(1);
  return line.starts_with('#') || line.starts_with('%') || line.starts_with("//");
}

void check_options(const TraceOptions& options) {
  if (!options.format.empty()) format_named(options.format);
  if (!options.time_unit.empty() && !time_unit_named(lowered(options.time_unit))) {
    throw InputError(
        fmt::format("--time-unit {}: use ns, 100ns, us, ms or s", quoted_text(options.time_unit)));
  }
  if (!options.address_unit.empty() && !address_unit_named(lowered(options.address_unit))) {
    throw InputError(
        fmt::format("--address-unit {}: use sectors or bytes", quoted_text(options.address_unit)));
  }
  if (options.columns.empty()) return;
  if (!options.format.empty() && &format_named(options.format) != &csv_format()) {
    throw InputError("--format and --columns both set the columns: give only one");
  }
  Fields names;
  split_fields(options.columns, ',', names);
  const Columns columns = name_columns(names);
  if (!columns.unknown.empty()) {
    throw InputError(fmt::format(
        "--columns: {} is unknown or repeated; use time, offset, size and op once each, and device "
        "or _ for the rest",
        quoted_text(names[columns.unknown.front()])));
  }
  if (!columns.missing().empty()) {
    throw InputError(fmt::format("--columns names no {} column", columns.missing()));
  }
}

Detection detect(Lines sample, const TraceOptions& options) {
  const char separator = find_separator(sample);
  Detection found;
  Fields fields;
  const auto first = std::ranges::find_if(sample, [&](const Line& line) {
    split_fields(line.text, separator, fields);
    return !is_comment(line.text) && looks_like_data(fields);
  });
  if (first == sample.end()) {
    const auto text = std::ranges::find_if(sample, [](auto& l) { return !is_comment(l.text); });
    if (text == sample.end()) throw InputError(options.name + ": no requests, only comments");
    throw InputError(fmt::format(
        "{}: line {}: no requests in or after {}; a request has a time, an offset, a size and an "
        "operation",
        options.name, text->number, quoted_text(text->text)));
  }
  found.first_row = first - sample.begin();
  const Lines rows = sample.subspan(found.first_row);
  const std::size_t width = usual_width(split_rows(rows, separator));
  find_header(sample.first(found.first_row), width, separator, found);
  if (!options.columns.empty()) found.named = name_columns(options.columns);

  Layout& layout = found.layout = choose_layout(rows, separator, found, options);
  if (layout.format->syntax == Syntax::kTable && layout.format != &csv_format()) {
    // Rows agree with each other, so a row that was cut short shows.
    layout.fewest_fields = layout.most_fields = std::max(width, layout.columns.needed());
  }
  // A line that opens with a number is a damaged row, not a title.
  while (found.first_row > 0) {
    const Line& above = sample[found.first_row - 1];
    split_fields(above.text, separator, fields);
    if (is_comment(above.text) || fields.empty() || !parse_count(fields[0])) break;
    --found.first_row;
  }
  found.records = try_layout(rows, layout, rows.size()).records;
  return found;
}

}  // namespace omniflash::sim
