#include "host/replay/trace/detect.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "driver/base/error.hpp"
#include "host/replay/trace/conventions.hpp"
#include "host/replay/trace/lines.hpp"

namespace omniflash::sim {
namespace {

// A header is sought among this many lines above the rows.
constexpr std::size_t kHeaderLines = 16;

Layout layout_of(const Format& format, Layout layout) {
  layout.format = &format;
  layout.columns = &format == &kCsv ? layout.named : name_columns(format.columns);
  layout.coding = format.coding;
  return layout;
}

// The place of the first line that looks like a row, or the number of lines.
std::size_t first_data(Lines sample, char separator) {
  return std::ranges::find_if(sample,
                              [=](const Line& line) {
                                return !is_comment(line.text) &&
                                       looks_like_data(Fields(line.text, separator));
                              }) -
         sample.begin();
}

// A format with a syntax of its own, which one of its lines shows.
bool find_marked(Lines sample, const Format* given, Detection& found) {
  for (const Format* format : trace_formats()) {
    if (format->is_mark == nullptr || (given != nullptr && given != format)) continue;
    const auto mark = std::ranges::find_if(sample, format->is_mark, &Line::text);
    if (mark == sample.end() && given == nullptr) continue;
    found.layout = layout_of(*format, found.layout);
    found.layout.mark = Mark::kPoint;
    const std::size_t above = mark == sample.end() ? 0 : mark - sample.begin();
    found.first_row = first_data(sample.first(above), found.layout.separator);
    return true;
  }
  return false;
}

// Whether a header that names only some of the columns has one where the format does not.
bool contradicts(const Layout& layout) {
  const Columns named = name_columns(layout.names());
  int found = 0;
  int moved = 0;
  for (const auto role : {&Columns::time, &Columns::offset, &Columns::size, &Columns::op}) {
    if (named.*role == Columns::kAbsent) continue;
    ++found;
    moved += named.*role != layout.columns.*role ? 1 : 0;
  }
  return found > 1 && moved > 0;  // a title may hold one such word by chance
}

// Chooses among the formats that are tables.
class TableSearch {
 public:
  TableSearch(Lines sample, const TraceOptions& options, Detection& found)
      : options_(options),
        found_(found),
        above_(sample.first(found.first_row)),
        lines_(sample.subspan(found.first_row,
                              std::min(sample.size() - found.first_row, kTrialLines))),
        rows_(split_rows(lines_, found.layout.separator)),
        width_(usual_width(rows_)),
        base_(found.layout) {
    find_headers();
  }

  Layout choose(const Format* given) {
    if (!options_.columns.empty()) return with_given_columns();
    for (const Format* format : trace_formats()) {
      if (format->header.empty() || (given != nullptr && given != format)) continue;
      const auto layout = with_own_header(*format);
      const bool sure = given != nullptr || format->trust == Trust::kExact;
      if (layout && (sure || suits(*layout, try_layout(lines_, *layout)))) return *layout;
    }
    const bool named = base_.named.missing().empty();
    if (!named) refuse_look_alikes(given);
    if (given != nullptr && given != &kCsv) return positional(*given);
    auto known = given == nullptr ? best_fit() : std::nullopt;
    if (known && !named && !contradicts(*known)) return *known;
    if (!named) refuse();
    if (!known || !known->columns.same_places(base_.named)) return fitted(layout_of(kCsv, base_));
    // A header that agrees with a known format leaves it that format.
    if (base_.named.device.size() > known->columns.device.size()) {
      known->columns.device = base_.named.device;
    }
    if (known->coding != &kWords && known->coding != &kScsiHex && base_.named.coding == nullptr &&
        !kWords.parse(rows_.front()[std::min(known->columns.op, rows_.front().size() - 1)])) {
      found_.warning = fmt::format(
          "the header does not say what the numbers of the operations mean, and as in {} they are "
          "{}; call that column is_read or is_write to say so",
          known->format->title, known->coding->meaning);
    }
    return *known;
  }

  // How many of the lines just above the first sound row are damaged rows and not titles: those
  // that open with a number, or that hold a digit and come after the header.
  std::size_t damaged_first_rows(const Layout& layout) const {
    std::size_t count = 0;
    for (; count < above_.size(); ++count) {
      const std::string& text = above_[above_.size() - 1 - count].text;
      const Fields fields(text, layout.separator);
      if (text == layout.header || is_comment(text) || fields.empty()) break;
      const bool digits = std::ranges::any_of(text, is_digit);
      if (!parse_count(fields[0]) && !(digits && !layout.header.empty())) break;
    }
    return count;
  }

 private:
  // Notes the lines that could be a header, and takes the last that names the columns. A comment
  // must have a name for every column.
  void find_headers() {
    for (const Line& line : above_.last(std::min(above_.size(), kHeaderLines))) {
      const bool comment = is_comment(line.text);
      for (const char between : {base_.separator, ',', kBlanks}) {
        Layout layout = found_.layout;
        layout.header = line.text;
        layout.header_separator = between;
        const Fields names = layout.names();
        if (names.size() != width_ && (comment || between != base_.separator)) continue;
        headers_.push_back(layout);
        layout.named = name_columns(names);
        const bool whole = layout.named.missing().empty();
        if (!whole) layout.named = {};
        const bool words =
            !comment && names.size() == width_ && std::ranges::none_of(names, is_number);
        if (whole || (words && !base_.named.missing().empty())) base_ = layout;
        if (whole) break;
      }
    }
  }

  Layout fitted(Layout layout) const {
    const bool open = layout.format->rows_may_be_longer && layout.named.count == 0;
    layout.most_fields = open ? Columns::kAbsent : layout.columns.count;
    if (layout.format == &kCsv || layout.format->rows_may_be_longer) {
      layout.most_fields = std::max(layout.most_fields, width_);
    }
    settle_conventions(rows_, layout);
    return layout;
  }

  Layout positional(const Format& format) const {
    Layout layout = layout_of(format, base_);
    if (!layout.columns.same_places(layout.named)) layout.named = {};
    // With --format, columns after the format's own are let be.
    if (layout.format_given) layout.columns.count = std::max(layout.columns.count, width_);
    return fitted(layout);
  }

  Layout with_given_columns() const {
    Layout layout = base_;
    const Columns given = name_columns(options_.columns);
    layout.named = given;
    if (base_.names().size() >= given.needed()) take_units(base_.names(), given, layout.named);
    if (given.time_unit) layout.named.time_unit = given.time_unit;
    if (given.offset_unit) layout.named.offset_unit = given.offset_unit;
    if (given.size_unit) layout.named.size_unit = given.size_unit;
    return fitted(layout_of(kCsv, layout));
  }

  std::optional<Layout> with_own_header(const Format& format) const {
    for (const Layout& header : headers_) {
      Layout layout = layout_of(format, header);
      const Fields names = layout.names();
      layout.columns = name_columns(names, {format.header, ','}, {format.columns, ','});
      if (!layout.columns.missing().empty()) continue;
      take_units(names, layout.columns, layout.named);
      return fitted(layout);
    }
    return std::nullopt;
  }

  bool suits(const Layout& layout, const Trial& trial) const {
    const auto test = layout.format->suits;
    return test == nullptr || (!trial.records.empty() && test(trial, rows_));
  }

  // The format that reads the most rows and whose values suit it, if there is one.
  std::optional<Layout> best_fit() const {
    std::optional<Layout> best;
    std::size_t fewest = 0;
    for (const Format* format : trace_formats()) {
      if (format->suits == nullptr) continue;
      const Layout layout = positional(*format);
      const Trial trial = try_layout(lines_, layout);
      if (trial.malformed > trial.records.size() || !suits(layout, trial)) continue;
      // A format that is more lenient must not win by swallowing another's damaged row.
      if (best && trial.malformed + 1 + trial.records.size() / 10 >= fewest) continue;
      best = layout;
      fewest = trial.malformed;
    }
    return best;
  }

  void refuse_look_alikes(const Format* given) const {
    for (const Format* format : trace_formats()) {
      if (format->rejects == nullptr || (given != nullptr && given != format)) continue;
      const auto cause = format->rejects(rows_, given != nullptr);
      if (!cause.empty()) refuse_line(options_.name, lines_[0].number, cause);
    }
  }

  [[noreturn]] void refuse() const {
    const std::string cause =
        base_.header.empty()
            ? quoted_text(lines_[0].text) + " is in no known trace format"
            : fmt::format("the header {} names no {} column", quoted_text(base_.header),
                          name_columns(base_.names()).missing());
    refuse_line(options_.name, lines_[0].number,
                cause +
                    "; give --format, or name the columns in order, as in --columns "
                    "time,_,op,size,offset");
  }

  const TraceOptions& options_;
  Detection& found_;
  Lines above_;
  Lines lines_;  // the first rows, on which formats are tried
  std::vector<Fields> rows_;
  std::size_t width_;
  Layout base_;                  // with the header that is likeliest for any table
  std::vector<Layout> headers_;  // one for each way to take a line as the header
};

void find_table(Lines sample, const Format* given, const TraceOptions& options, Detection& found) {
  Layout& layout = found.layout;
  found.first_row = first_data(sample, layout.separator);
  if (found.first_row == sample.size()) {
    const auto text = std::ranges::find_if_not(sample, is_comment, &Line::text);
    if (text == sample.end()) throw InputError(options.name + ": no requests, only comments");
    refuse_line(options.name, text->number,
                fmt::format("no requests in or after {}; a request has a time, an offset, a size "
                            "and an operation",
                            quoted_text(text->text)));
  }
  TableSearch search(sample, options, found);
  layout = search.choose(given);
  const auto rows = split_rows(sample.subspan(found.first_row), layout.separator);
  const std::string doubt = settle_conventions(rows, layout);
  if (!doubt.empty()) refuse_line(options.name, sample[found.first_row].number, doubt);
  if (layout.header.empty() && layout.format != &kCsv && !layout.format->rows_may_be_longer) {
    // Rows agree with each other, so a row that was cut short shows.
    layout.fewest_fields = std::clamp(usual_width(rows), layout.fewest_fields, layout.most_fields);
    layout.most_fields = layout.fewest_fields;
  }
  found.first_row -= search.damaged_first_rows(layout);
}

}  // namespace

void check_options(const TraceOptions& options) {
  if (!options.format.empty()) format_named(options.format);
  if (!options.time_unit.empty() && !time_unit_named(options.time_unit)) {
    throw InputError(
        fmt::format("--time-unit {}: use ns, 100ns, us, ms or s", quoted_text(options.time_unit)));
  }
  if (!options.address_unit.empty() && !address_unit_named(options.address_unit)) {
    throw InputError(
        fmt::format("--address-unit {}: use sectors or bytes", quoted_text(options.address_unit)));
  }
  if (options.columns.empty()) return;
  if (!options.format.empty() && &format_named(options.format) != &kCsv) {
    throw InputError("--format and --columns both set the columns: give only one");
  }
  const Fields names(options.columns, ',');
  const Columns columns = name_columns(names);
  if (!columns.unknown.empty()) {
    throw InputError(
        fmt::format("--columns: {} is unknown or repeated; use time, offset, size and op once "
                    "each, and device, "
                    "stage or _ for the rest",
                    quoted_text(names[columns.unknown.front()])));
  }
  if (!columns.missing().empty()) {
    throw InputError(fmt::format("--columns names no {} column", columns.missing()));
  }
}

Detection detect(Lines sample, const TraceOptions& options) {
  const Format* given = options.format.empty() ? nullptr : &format_named(options.format);
  if (!options.columns.empty()) given = &kCsv;
  Detection found;
  Layout& layout = found.layout;
  layout.separator = find_separator(sample);
  layout.format_given = given != nullptr;
  if (!find_marked(sample, given, found)) find_table(sample, given, options, found);
  if (const auto unit = time_unit_named(options.time_unit)) layout.named.time_unit = unit;

  found.trial = try_layout(sample.subspan(found.first_row), layout);
  layout.stage = settle_stage(found.trial);
  std::erase_if(found.trial.records,
                [&](const Record& record) { return record.stage && record.stage != layout.stage; });
  return found;
}

}  // namespace omniflash::sim
