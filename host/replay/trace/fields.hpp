// Splits a line of a trace into fields, and the small jobs on text that the readers share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace omniflash::sim {

// As a separator, any run of spaces and tabs.
constexpr char kBlanks = ' ';

// The fields of one line, without their blanks. They last as long as the line does.
class Fields : public std::vector<std::string_view> {
 public:
  Fields() = default;
  Fields(std::string_view line, char separator) { split(line, separator); }
  Fields(Fields&&) = default;
  Fields& operator=(Fields&&) = default;

  // As a table's row: quotes are undone, and a closing comment and empty fields at the end go.
  void split(std::string_view line, char separator);
  // At every separator, for a tool's output in which quotes and # mean nothing.
  void split_plainly(std::string_view line, char separator);

 private:
  void split_quoted(std::string_view line, char separator);

  std::vector<char> unquoted_;
};

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
}

std::string_view trimmed(std::string_view text);
std::string lowered(std::string_view text);
// These compare in any letter case; `lower` and `list` are in lower case.
bool is_word(std::string_view text, std::string_view lower);
// The place of `word` in a list with a space before and after each word, or npos.
std::size_t rank_in(std::string_view list, std::string_view word);
bool listed(std::string_view list, std::string_view word);
bool is_comment(std::string_view line);
// In quotes, shortened, and in printable ASCII: safe in a message.
std::string quoted_text(std::string_view text);
// With a comma between thousands.
std::string grouped(std::uint64_t count);

}  // namespace omniflash::sim
