#include "host/kernels/grep/expressions.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/format.h>
#include <pcre2.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "driver/base/error.hpp"
#include "host/kernels/grep/spelling.hpp"

namespace omniflash::grep {
namespace {

// For a program, and for the states that RE2 makes as it meets them.
constexpr std::int64_t kMostBytes = std::int64_t{256} << 20U;

using Backtracker = std::unique_ptr<pcre2_code, void (*)(pcre2_code*)>;

std::string describe(int pcre2_error) {
  std::array<PCRE2_UCHAR, 160> text{};
  pcre2_get_error_message(pcre2_error, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

Backtracker backtracker(const std::string& text, bool ignore_case) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  Backtracker code(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                                 ignore_case ? PCRE2_CASELESS : 0, &error, &offset, nullptr),
                   pcre2_code_free);
  if (!code) throw InputError(fmt::format("a pattern is too large: {}", describe(error)));
  return code;
}

bool holds(const Backtracker& code, std::string_view line) {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> data(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const int outcome = pcre2_match(code.get(), reinterpret_cast<PCRE2_SPTR>(line.data()),
                                  line.size(), 0, 0, data.get(), nullptr);
  if (outcome >= PCRE2_ERROR_NOMATCH) return outcome >= 0;
  throw InputError(fmt::format(
      "a pattern backtracks too far on a line of {} bytes ({}); take a repeat out of "
      "its repeated group, or do without back-references, and write \\b for \\< and \\>",
      line.size(), describe(outcome)));
}

// Null for no patterns.
std::unique_ptr<RE2> any_of(const std::vector<std::string>& texts) {
  if (texts.empty()) return nullptr;
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  options.set_max_mem(kMostBytes);
  auto all = std::make_unique<RE2>(fmt::format("(?m){}", fmt::join(texts, "|")), options);
  if (!all->ok()) {
    throw InputError(fmt::format("the patterns are too large: {:.80}", all->error()));
  }
  return all;
}

bool holds(const std::unique_ptr<RE2>& any, std::string_view line) {
  return any && any->Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, nullptr, 0);
}

}  // namespace

struct Expressions::Compiled {
  std::unique_ptr<RE2> all;
  // These two only if some of the patterns are spelled loosely in `all`.
  std::vector<Backtracker> loose;
  std::unique_ptr<RE2> others;
};

Expressions::Expressions(std::span<const Node> patterns, bool ignore_case)
    : compiled_(std::make_unique<Compiled>()) {
  std::vector<std::string> all;
  std::vector<std::string> others;
  for (const Node& pattern : patterns) {
    Spelling spelling = spell_for_scanning(pattern);
    if (spelling.loose) {
      compiled_->loose.push_back(backtracker(spell_exactly(pattern), ignore_case));
    } else {
      others.push_back(spelling.text);
    }
    all.push_back(std::move(spelling.text));
  }
  compiled_->all = any_of(all);
  if (!compiled_->loose.empty()) compiled_->others = any_of(others);
}

Expressions::~Expressions() = default;

std::size_t Expressions::find(std::string_view lines) const {
  re2::StringPiece match;
  const bool found = compiled_->all && !lines.empty() &&
                     compiled_->all->Match({lines.data(), lines.size() - 1}, 0, lines.size() - 1,
                                           RE2::UNANCHORED, &match, 1);
  return found ? match.data() - lines.data() : std::string_view::npos;
}

bool Expressions::matches(std::string_view line) const {
  return holds(compiled_->all, line) && confirms(line);
}

bool Expressions::confirms(std::string_view found_line) const {
  return compiled_->loose.empty() || holds(compiled_->others, found_line) ||
         std::ranges::any_of(compiled_->loose,
                             [&](const Backtracker& code) { return holds(code, found_line); });
}

}  // namespace omniflash::grep
