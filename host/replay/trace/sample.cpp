#include "host/replay/trace/sample.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace omniflash::sim {

std::vector<Fields> split_rows(Lines lines, char separator) {
  std::vector<Fields> rows;
  for (const Line& line : lines) {
    if (is_comment(line.text)) continue;
    if (rows.emplace_back(line.text, separator).empty()) rows.pop_back();
  }
  return rows;
}

bool looks_like_data(const Fields& fields) {
  const auto numbers = std::ranges::count_if(fields, is_number);
  return numbers >= 3 || (numbers == 2 && fields.size() >= 4 && fields.size() <= 5);
}

char find_separator(Lines lines) {
  char best = kBlanks;
  std::size_t most = 0;
  Fields fields;
  for (const char separator : {';', '|', '\t', ',', kBlanks}) {
    std::size_t rows = 0;
    // From all through the sample, since a header may be long.
    for (std::size_t at = 0; at < lines.size(); at += lines.size() / kTrialLines + 1) {
      fields.split(lines[at].text, separator);
      rows += !is_comment(lines[at].text) && fields.size() >= 4 && looks_like_data(fields) ? 1 : 0;
    }
    // Blanks also split "1, 2, 3", so they must do clearly better.
    if (rows > (separator == kBlanks ? most + most / 4 : most)) {
      best = separator;
      most = rows;
    }
  }
  return best;
}

std::size_t usual_width(Rows rows) {
  std::map<std::size_t, std::size_t> counts;
  for (const Fields& row : rows) ++counts[row.size()];
  std::pair<std::size_t, std::size_t> best{0, 0};
  for (const auto& [width, count] : counts) best = std::max(best, {count, width});
  return best.second;
}

Trial try_layout(Lines lines, const Layout& layout) {
  Trial trial;
  const auto reader = layout.format->open(layout);
  for (const Line& line : lines) {
    if (is_comment(line.text)) continue;
    const Row row = reader->read(line.text);
    if (row == Row::kMalformed) ++trial.malformed;
    if (row == Row::kRequest && reader->record().stage != Stage::kRequeue) {
      trial.records.push_back(reader->record());
    }
  }
  return trial;
}

}  // namespace omniflash::sim
