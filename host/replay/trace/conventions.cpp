#include "host/replay/trace/conventions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace omniflash::sim {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// What a table's numbers say of its decimal mark.
struct Votes {
  std::size_t points = 0;
  std::size_t commas = 0;
  std::string_view either;  // a number such as 1,234
  bool ungrouped = false;   // a number such as 4096
  bool unmarked = false;    // a whole number, in a column that may hold fractions

  void add(std::string_view text, bool may_be_fraction, bool may_vote) {
    if (text.find_first_of(".,") == kNowhere) {
      ungrouped = ungrouped || (text.size() > 3 && std::ranges::all_of(text, is_digit));
      unmarked = unmarked || may_be_fraction;
      return;
    }
    if (!may_vote) return;
    const auto reads = [&](Mark mark) {
      return may_be_fraction ? parse_stamp(text, mark).has_value()
                             : parse_count(text, mark).has_value();
    };
    const bool point = reads(Mark::kPoint);
    const bool comma = reads(Mark::kComma);
    points += point && !comma ? 1 : 0;
    commas += comma && !point ? 1 : 0;
    if (may_be_fraction && point && comma && !reads(Mark::kUnsettled)) either = text;
  }
};

std::string settle_mark(Rows rows, Layout& layout) {
  const Columns& columns = layout.columns;
  // Programs write these, and only a spreadsheet puts points between thousands.
  const bool from_program = layout.separator == ',' || layout.separator == kBlanks;
  const bool large_unit = layout.named.size_unit.value_or(kBytes).scale > kSectors.scale;
  Votes votes;
  for (const Fields& row : rows) {
    if (row.size() < columns.needed()) continue;
    votes.add(row[columns.time], true, true);
    votes.add(row[columns.offset], false, !from_program);
    votes.add(row[columns.size], large_unit, large_unit || !from_program);
  }
  const bool has_point = votes.either.find('.') != kNowhere;
  layout.mark = Mark::kPoint;
  if (votes.points + votes.commas != 0) {
    if (votes.commas > votes.points) layout.mark = Mark::kComma;
  } else if (votes.either.empty()) {
    if (!from_program) layout.mark = Mark::kUnsettled;
  } else if (layout.separator != ',' && (!has_point || layout.separator == ';')) {
    // If it parted thousands, the longer numbers would have it too, and the shorter would not.
    if (!has_point) layout.mark = Mark::kComma;
    if (!votes.ungrouped || votes.unmarked) {
      return fmt::format(
          "{} could have a decimal mark or a mark between thousands; save numbers with a decimal "
          "point, nothing between thousands, and commas between fields",
          quoted_text(votes.either));
    }
  }
  return {};
}

// The layout's columns as --columns takes them, with this name for the operation's.
std::string columns_with(const Columns& columns, std::string_view op) {
  std::vector<std::string_view> names(columns.needed(), "_");
  for (const std::size_t column : columns.device) names[column] = "device";
  if (columns.stage != Columns::kAbsent) names[columns.stage] = "stage";
  names[columns.time] = "time";
  names[columns.offset] = "offset";
  names[columns.size] = "size";
  names[columns.op] = op;
  std::string list = "--columns ";
  for (const auto name : names) list.append(name).push_back(',');
  list.pop_back();
  return list;
}

std::string settle_coding(Rows rows, Layout& layout) {
  const Columns& columns = layout.columns;
  const auto count = [&](auto holds) {
    return std::ranges::count_if(
        rows, [&](const Fields& row) { return columns.op < row.size() && holds(row[columns.op]); });
  };
  const auto moving = [&](const OpCoding& coding) {
    return count(
        [&](auto op) { return coding.parse(op).value_or(Action::kOther) != Action::kOther; });
  };
  if (layout.named.coding != nullptr) layout.coding = layout.named.coding;
  if (layout.named.coding != nullptr || (layout.format != &kCsv && layout.coding != &kScsiHex)) {
    return {};
  }
  const auto words = moving(kWords);
  const auto flags = moving(kOneIsWrite);
  const auto hex = moving(kScsiHex);
  const auto decimal = moving(kScsiDecimal);
  if (layout.format == &kCsv && words * 2 >= std::max({flags, hex, decimal})) return {};
  if (layout.format == &kCsv && flags >= std::max(hex, decimal)) {
    layout.coding = &kOneIsWrite;
    return fmt::format(
        "nothing says what the numbers of the operations mean; call that column is_read if 1 is a "
        "read, or is_write if 1 is a write, in the header or as in {}",
        columns_with(columns, "is_read"));
  }
  layout.coding = decimal > hex ? &kScsiDecimal : &kScsiHex;
  const auto differ = [](auto op) { return kScsiHex.parse(op) != kScsiDecimal.parse(op); };
  if (hex != decimal || count(differ) == 0) return {};
  return fmt::format(
      "the SCSI opcodes could be decimal or hexadecimal; call that column scsi_decimal or "
      "scsi_hex, "
      "in the header or as in {}",
      columns_with(columns, "scsi_decimal"));
}

bool holds_stages(Rows rows, std::size_t column, const Columns& columns) {
  std::size_t parsed = 0;
  std::unordered_set<Stage> stages;
  std::unordered_set<std::string_view> offsets;
  for (const Fields& row : rows) {
    if (row.size() <= std::max(column, columns.offset)) continue;
    const auto stage = parse_stage(row[column]);
    if (!stage) continue;
    ++parsed;
    if (*stage <= Stage::kComplete) stages.insert(*stage);
    offsets.insert(row[columns.offset]);
  }
  if (parsed * 2 <= rows.size()) return false;
  // Under another name, C and D could be drives. Stages show the same requests again.
  return column == columns.stage ? !stages.empty()
                                 : stages.size() > 1 && offsets.size() * 3 <= parsed * 2;
}

void find_stage_column(Rows rows, Layout& layout) {
  Columns& columns = layout.columns;
  if (columns.stage != Columns::kAbsent && holds_stages(rows, columns.stage, columns)) return;
  columns.stage = Columns::kAbsent;
  for (std::size_t column = 0; column < layout.most_fields; ++column) {
    const bool taken = column == columns.op || std::ranges::count(columns.device, column) != 0;
    const Fields& row = rows[rows.size() / 2];
    if (!taken && column < row.size() && parse_stage(row[column]) &&
        holds_stages(rows, column, columns)) {
      columns.stage = column;
      return;
    }
  }
}

bool numbers_devices(Rows rows, const Layout& layout) {
  if (layout.columns.device.empty()) return false;
  const std::size_t column = layout.columns.device.back();
  const auto numbered = std::ranges::count_if(rows, [&](const Fields& row) {
    // A name with blanks in it shifts the fields, until the format's reader mends the row.
    const bool shifted = row.size() > layout.columns.count && layout.separator == kBlanks;
    return !shifted && column < row.size() && parse_stamp(row[column], layout.mark);
  });
  return numbered * 10 >= std::ssize(rows) * 9;
}

}  // namespace

std::string settle_conventions(Rows rows, Layout& layout) {
  if (layout.format == &kCsv) find_stage_column(rows, layout);
  layout.fewest_fields = layout.columns.needed();
  const std::string mark = settle_mark(rows, layout);
  const std::string coding = settle_coding(rows, layout);
  layout.numbered_devices = numbers_devices(rows, layout);
  return mark.empty() ? coding : mark;
}

Stage settle_stage(const Trial& trial) {
  Stage best = trial.records.empty() ? Stage::kIssue : Stage::kComplete;
  for (const Record& record : trial.records) best = std::min(best, record.stage.value_or(best));
  return best;
}

}  // namespace omniflash::sim
