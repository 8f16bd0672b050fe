#include "host/replay/trace/detect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "driver/base/error.hpp"
#include "host/replay/trace/matching.hpp"

namespace omniflash::sim {
namespace {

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
      const bool only_words =
          std::ranges::none_of(names, [](auto n) { return parse_count(n).has_value(); });
      if (!comment && only_words && names.size() == width && !found.named.missing().empty()) {
        found.header = line.text;
      }
    }
  }
}

// How many of the lines just above the first sound row are damaged rows and not titles: those that
// open with a number, or that hold a digit and come after the header.
std::size_t damaged_first_rows(Lines above, char separator, const std::string& header) {
  std::size_t count = 0;
  Fields fields;
  for (; count < above.size(); ++count) {
    const std::string& text = above[above.size() - 1 - count].text;
    split_fields(text, separator, fields);
    if (text == header || is_comment(text) || fields.empty()) break;
    const bool digits = text.find_first_of("0123456789") != std::string::npos;
    if (!parse_count(fields[0]) && !(digits && !header.empty())) break;
  }
  return count;
}

[[noreturn]] void refuse(const Line& line, const Detection& found, char separator,
                         const TraceOptions& options) {
  Fields names;
  split_fields(found.header, separator, names);
  const std::string cause =
      found.header.empty() ? fmt::format("{} is in no known trace format", quoted_text(line.text))
                           : fmt::format("the header {} names no {} column",
                                         quoted_text(found.header), name_columns(names).missing());
  throw InputError(
      fmt::format("{}: line {}: {}; give --format, or name the columns in order, as in --columns "
                  "time,_,op,size,offset",
                  options.name, line.number, cause));
}

// Whether a header that names only some of the columns has one where the format does not.
bool contradicts(std::string_view header, const Layout& layout) {
  if (layout.format->syntax == Syntax::kBlkparse) return false;
  Fields names;
  split_fields(header, layout.separator, names);
  const Columns named = name_columns(names);
  int found = 0;
  int moved = 0;
  for (const auto role : {&Columns::time, &Columns::offset, &Columns::size, &Columns::op}) {
    if (named.*role == Columns::kAbsent) continue;
    ++found;
    moved += named.*role != layout.columns.*role ? 1 : 0;
  }
  return found > 1 && moved > 0;  // a title may hold one such word by chance
}

// The format that a line such as "fio version 3 iolog" announces.
const Format* announced_format(Lines above) {
  for (const Line& line : above) {
    std::string text = lowered(line.text);
    std::erase_if(text, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; });
    if (text == "fioversion2iolog") return &format_named("fio2");
    if (text == "fioversion3iolog") return &format_named("fio3");
  }
  return nullptr;
}

Layout choose_layout(Lines sample, char separator, const Detection& found,
                     const TraceOptions& options) {
  const Lines rows = sample.subspan(found.first_row);
  if (!options.columns.empty()) return named_layout(rows, found.named, separator);
  const Format* given = options.format.empty() ? announced_format(sample.first(found.first_row))
                                               : &format_named(options.format);
  if (given != nullptr && given != &csv_format()) return fitted_layout(rows, *given, separator);
  const bool named = found.named.missing().empty();
  if (given == nullptr) {
    auto known = best_known_layout(rows, separator);
    if (known && !named && !contradicts(found.header, *known)) return *known;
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

  Layout& layout = found.layout = choose_layout(sample, separator, found, options);
  if (layout.format->syntax == Syntax::kTable && layout.format != &csv_format()) {
    // Rows agree with each other, so a row that was cut short shows.
    layout.fewest_fields = layout.most_fields = std::max(width, layout.columns.needed());
  }
  found.first_row -= damaged_first_rows(sample.first(found.first_row), separator, found.header);
  found.records = try_layout(rows, layout, rows.size()).records;
  return found;
}

}  // namespace omniflash::sim
