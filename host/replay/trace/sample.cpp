#include "host/replay/trace/sample.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace omniflash::sim {

constexpr std::array kSpreadsheetErrors{"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                        "#NUM!",   "#REF!", "#VALUE!"};

bool is_comment(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('"')) line.remove_prefix(1);
  if (!line.starts_with('#')) {
    return line.starts_with('%') || line.starts_with("//") || line.starts_with("```");
  }
  // A spreadsheet's error in a row's first cell must not hide the row.
  return std::ranges::none_of(kSpreadsheetErrors, [line](auto e) { return line.starts_with(e); });
}

std::vector<Fields> split_rows(Lines lines, char separator, std::size_t most) {
  std::vector<Fields> rows;
  for (const Line& line : lines) {
    if (rows.size() == most) break;
    if (is_comment(line.text)) continue;
    split_fields(line.text, separator, rows.emplace_back());
    if (rows.back().empty()) rows.pop_back();
  }
  return rows;
}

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

bool uses_decimal_comma(Lines lines, const Layout& layout) {
  if (layout.separator == ',') return false;
  return std::ranges::none_of(split_rows(lines, layout.separator), [&](const Fields& row) {
    if (layout.columns.time >= row.size()) return false;
    const auto time = row[layout.columns.time];
    return std::ranges::count(time, ',') + std::ranges::count(time, '.') > 1;
  });
}

Trial try_layout(Lines lines, const Layout& layout, std::size_t most) {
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

}  // namespace omniflash::sim
