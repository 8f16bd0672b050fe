#include "host/replay/trace/fields.hpp"

#include <algorithm>
#include <boost/tokenizer.hpp>

#include "host/replay/trace/scan.hpp"

namespace omniflash::sim {
namespace {

constexpr auto kNowhere = std::string_view::npos;

bool is_blank(char c) { return c == ' ' || c == '\t'; }

// "Disk #" in a header, "disk #1" and a # in quotes are all text.
std::string_view without_closing_comment(std::string_view line) {
  if (line.find('#') == kNowhere) return line;
  bool quoted = false;
  bool digits = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    quoted = quoted != (line[at] == '"');
    if (line[at] == '#' && digits && !quoted && is_blank(line[at - 1]) &&
        (at + 1 == line.size() || !is_digit(line[at + 1]))) {
      return line.substr(0, at);
    }
    digits = digits || is_digit(line[at]);
  }
  return line;
}

}  // namespace

void Fields::split(std::string_view line, char separator) {
  line = without_closing_comment(line);
  // A lone quote is text, as in 3.5" disk.
  if (line.find('"') != kNowhere && std::ranges::count(line, '"') % 2 == 0) {
    split_quoted(line, separator);
  } else {
    split_plainly(line, separator);
  }
  while (!empty() && back().empty()) pop_back();
}

void Fields::split_plainly(std::string_view line, char separator) {
  clear();
  const char* at = line.data();
  const char* const end = at + line.size();
  while (at != end) {
    const char* const start = at;
    if (separator == kBlanks) {
      at = find_below(at, end, ' ' + 1);  // a line has no control character but the tab
      if (at != start) emplace_back(start, at);
      while (at != end && at + 1 != end && at[1] == ' ') ++at;
    } else {
      at = find_byte(at, end, separator);
      const bool bare = at != start && !is_blank(*start) && !is_blank(at[-1]);
      const std::string_view field = bare ? std::string_view(start, at) : trimmed({start, at});
      emplace_back(field.data(), field.size());
    }
    if (at != end) ++at;
  }
}

void Fields::split_quoted(std::string_view line, char separator) {
  using Csv = boost::escaped_list_separator<char>;
  const Csv csv("", separator == kBlanks ? " \t" : std::string(1, separator), "\"");
  clear();
  unquoted_.resize(line.size());
  char* at = unquoted_.data();
  for (const std::string& field : boost::tokenizer<Csv, const char*>(line, csv)) {
    if (field.empty() && separator == kBlanks) continue;
    char* const start = at;
    at = std::ranges::copy(field, at).out;
    push_back(trimmed({start, at}));
  }
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowered(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

bool is_word(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, [](char c) { return to_lower(c); });
}

std::size_t rank_in(std::string_view list, std::string_view word) {
  for (std::size_t at = 1; !word.empty() && at + word.size() < list.size(); ++at) {
    if (list[at - 1] == ' ' && list[at + word.size()] == ' ' &&
        is_word(word, list.substr(at, word.size()))) {
      return at;
    }
  }
  return kNowhere;
}

bool listed(std::string_view list, std::string_view word) {
  return rank_in(list, word) != kNowhere;
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.empty() || is_digit(line[0])) return false;
  const auto first = line.substr(0, line.find_first_of(" \t,;|\""));
  // Neither a spreadsheet's error nor a path such as //server/share may hide its row.
  if (line[0] == '#') return !listed(" #div/0! #n/a #name? #null! #num! #ref! #value! ", first);
  if (line.starts_with("//")) return first.find('/', first.find_first_not_of('/')) == kNowhere;
  return line[0] == '%' || line.starts_with("```");
}

std::string quoted_text(std::string_view text) {
  constexpr std::size_t kShown = 60;
  std::string shown = "\"";
  for (const char c : text.substr(0, kShown)) {
    shown += c == '\t' ? ' ' : (c >= ' ' && c <= '~' ? c : '?');
  }
  return shown + (text.size() > kShown ? "...\"" : "\"");
}

std::string grouped(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

}  // namespace omniflash::sim
