#include "host/replay/trace/lines.hpp"

#include <fmt/core.h>

#include "driver/base/error.hpp"
#include "host/replay/trace/scan.hpp"

namespace omniflash::sim {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// The length of the text before its first control character, other than a tab.
std::size_t printable_length(std::string_view text) {
  const char* at = find_below(text.begin(), text.end(), ' ');
  while (at != text.end() && *at == '\t') at = find_below(at + 1, text.end(), ' ');
  return at - text.begin();
}

// Text from a page or a spreadsheet has no-break spaces, wide or narrow.
std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::size_t space =
        text.starts_with("\xc2\xa0") ? 2 : (text.starts_with("\xe2\x80\xaf") ? 3 : 0);
    plain += space != 0 ? ' ' : text[0];
    text.remove_prefix(space != 0 ? space : 1);
  }
  return plain;
}

}  // namespace

void refuse_line(std::string_view name, std::uint64_t line, std::string_view cause) {
  throw InputError(fmt::format("{}: line {}: {}", name, line, cause));
}

void LineSplitter::feed(std::string_view text) {
  odd_spaces_ = (odd_spaces_ && !partial_.empty()) || text.find('\xa0') != kNowhere ||
                text.find('\xaf') != kNowhere;
  while (!text.empty()) {
    const auto line = text.substr(0, printable_length(text));
    if (partial_.size() + line.size() > kMaxLineBytes) {
      refuse_line(name_, number_,
                  "the line is longer than the limit of 64 KiB; is this a text trace?");
    }
    if (!line.empty()) after_return_ = false;
    if (line.size() == text.size()) {
      partial_ += text;
      return;
    }
    const char end = text[line.size()];
    if (end == '\n' || end == '\r') {
      if (end == '\r' || !after_return_) end_line(partial_.empty() ? line : partial_ += line);
      partial_.clear();
    } else if (end == '\f' || end == '\x1a') {  // a page break, or DOS's end of file
      partial_ += line;
    } else {
      refuse_line(name_, number_,
                  fmt::format("binary data (byte 0x{:02x}), not a text trace; if it is from "
                              "blktrace or perf, pass it through blkparse or perf script first",
                              static_cast<int>(end)));
    }
    after_return_ = end == '\r';
    text.remove_prefix(line.size() + 1);
  }
}

void LineSplitter::finish() { end_line(std::exchange(partial_, {})); }

void LineSplitter::end_line(std::string_view line) {
  const std::uint32_t number = number_++;
  if (number_ == 0) refuse_line(name_, number, "more lines than the limit; split the file");
  // Files that were joined have a byte-order mark in the middle.
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  std::string plain;
  if (odd_spaces_ && (line.find('\xa0') != kNowhere || line.find('\xaf') != kNowhere)) {
    line = plain = with_plain_spaces(line);
  }
  for (const char c : line) {
    if (c != ' ' && c != '\t' && c != ',' && c != ';' && c != '|' && c != '"') {
      take_(number, line);
      return;
    }
  }
}

}  // namespace omniflash::sim
