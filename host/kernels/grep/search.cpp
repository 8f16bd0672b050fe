#include "host/kernels/grep/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "host/kernels/grep/newlines.hpp"

namespace omniflash::grep {
namespace {

std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// With its newline, or all that is left.
std::string_view take_line(std::string_view& text) {
  const std::size_t newline = text.find('\n');
  const std::string_view line = newline == text.npos ? text : text.substr(0, newline + 1);
  text.remove_prefix(line.size());
  return line;
}

}  // namespace

Search::Search(std::span<const Node> patterns, bool ignore_case, std::uint32_t flags)
    : flags_((flags & kGrepCount) != 0 ? flags & ~kGrepNumber : flags),
      matcher_(patterns, ignore_case),
      filter_(make_filter(patterns)) {}

// Numbers go on from findings.newlines.
void Search::select(std::string_view lines, Findings& findings) const {
  const auto keep = [&](std::string_view some, std::uint64_t count) {
    findings.selected += count;
    if (has(kGrepCount)) return;
    findings.lines += some;
    if (!has(kGrepNumber)) return;
    while (count-- != 0) findings.newlines_before.push_back(findings.newlines++);
  };
  const auto unmatched = [&](std::string_view some) {
    if (has(kGrepInvert)) return keep(some, count_newlines(some));
    if (has(kGrepNumber)) findings.newlines += count_newlines(some);
  };
  for (std::string_view line; !(line = matcher_.first_in(lines)).empty();) {
    unmatched(lines.substr(0, line.data() - lines.data()));
    has(kGrepInvert) ? static_cast<void>(++findings.newlines) : keep(line, 1);
    lines.remove_prefix(line.data() + line.size() - lines.data());
  }
  unmatched(lines);
}

Findings Search::on_host(Bytes piece) const {
  std::string_view text = text_of(piece);
  const auto* last = text.empty() ? nullptr : memrchr(text.data(), '\n', text.size());
  const std::size_t whole = last == nullptr ? 0 : static_cast<const char*>(last) + 1 - text.data();
  Findings findings{.tail = std::string(text.substr(whole))};
  if (whole == 0) return findings;
  text = text.substr(0, whole);
  findings.head = take_line(text);
  findings.newlines = 1;
  select(text, findings);
  return findings;
}

std::string_view Search::why_host_only() const {
  if (!filter_) return "the patterns require no few strings that the card could look for";
  if (has(kGrepInvert) && !filter_->exact) {
    return "the card can only narrow down these patterns, and so cannot invert them";
  }
  return {};
}

// The host must see the lines that it confirms, even to count them.
KernelParams Search::params() const {
  return grep_params(filter().continuing, filter().ending,
                     filter().exact ? flags_ : flags_ & ~kGrepCount);
}

// Numbers fit unless the selected lines average under four bytes.
std::uint32_t Search::output_capacity(std::uint64_t piece_bytes) const {
  if ((params().word[2] & kGrepCount) != 0) return 2 * kGrepLongestLine;
  return has(kGrepNumber) ? 2 * piece_bytes + kGrepLongestLine : piece_bytes;
}

std::optional<Findings> Search::from_card(Bytes output, std::uint32_t value) const {
  Findings findings{.newlines = value};
  for (std::string_view text = text_of(output);;) {
    std::uint32_t number = 0;
    if (has(kGrepNumber)) {
      if (text.size() < kGrepNumberBytes) return std::nullopt;
      std::memcpy(&number, text.data(), kGrepNumberBytes);
      text.remove_prefix(kGrepNumberBytes);
    }
    const std::string_view line = take_line(text);
    if (!line.ends_with('\n')) {
      findings.tail = line;
      break;
    }
    if (findings.head.empty()) {
      findings.head = line;
      continue;
    }
    findings.lines += line;
    ++findings.selected;
    if (has(kGrepNumber)) findings.newlines_before.push_back(number);
  }
  if (!filter().exact) {
    confirm(findings);
  } else if (has(kGrepCount)) {
    findings.selected = value;
  }
  return findings;
}

void Search::confirm(Findings& findings) const {
  if (findings.lines.empty()) return;
  Findings confirmed;
  select(findings.lines, confirmed);
  for (std::uint32_t& number : confirmed.newlines_before) number = findings.newlines_before[number];
  findings.lines = std::move(confirmed.lines);
  findings.newlines_before = std::move(confirmed.newlines_before);
  findings.selected = confirmed.selected;
}

void Joiner::print(const Findings& findings) {
  selected_ += findings.selected;
  std::string_view lines = findings.lines;
  for (const std::uint32_t before : findings.newlines_before) {
    const fmt::format_int number(newlines_ + before + 1);
    printed_.append(number.data(), number.size()).append(1, ':').append(take_line(lines));
  }
  printed_ += lines;
}

Bytes Joiner::add(const Findings& findings) {
  printed_.clear();
  if (!findings.head.empty()) {
    Findings edge;
    search_.select(open_line_ += findings.head, edge);
    print(edge);
    print(findings);
    newlines_ += findings.newlines;
    open_line_.clear();
  }
  open_line_ += findings.tail;
  return std::as_bytes(std::span(printed_));
}

// A last line that lacks its newline is given one.
Bytes Joiner::finish() { return open_line_.empty() ? Bytes() : add({.head = "\n"}); }

}  // namespace omniflash::grep
