// One search through a text that comes in pieces. Either side searches a piece, in any order, and
// the lines that cross their edges are decided as the pieces are joined.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/kernels/grep/filter.hpp"
#include "host/kernels/grep/matcher.hpp"

namespace omniflash::grep {

using Bytes = std::span<const std::byte>;

// What one piece holds.
struct Findings {
  std::string head;   // up to and with its first newline, or nothing if it has none
  std::string lines;  // those selected between the head and the tail, unless they are only counted
  std::string tail;   // after its last newline
  std::uint64_t selected = 0;
  // These two only when lines are numbered.
  std::vector<std::uint32_t> newlines_before;
  std::uint64_t newlines = 0;
};

// Any number of threads may share one.
class Search {
 public:
  // `flags` are those of driver/abi/grep.hpp.
  Search(std::span<const Node> patterns, bool ignore_case, std::uint32_t flags);

  Findings on_host(Bytes piece) const;

  bool skims() const { return matcher_.skims(); }

  // Why the card cannot help; empty if it can, and then the rest may be called.
  std::string_view why_host_only() const;
  const Filter& filter() const { return *filter_; }  // NOLINT(bugprone-unchecked-optional-access)
  KernelParams params() const;
  std::uint32_t output_capacity(std::uint64_t piece_bytes) const;
  // Nothing, if this is not what the kernel can give.
  std::optional<Findings> from_card(Bytes output, std::uint32_t value) const;

 private:
  friend class Joiner;

  bool has(std::uint32_t flag) const { return (flags_ & flag) != 0; }
  void select(std::string_view lines, Findings& findings) const;
  void confirm(Findings& findings) const;

  std::uint32_t flags_;
  Matcher matcher_;
  std::optional<Filter> filter_;
};

// Turns the pieces' findings, in order, into what grep prints.
class Joiner {
 public:
  explicit Joiner(const Search& search) : search_(search) {}

  // What each returns lasts until the next call.
  Bytes add(const Findings& findings);
  Bytes finish();

  std::uint64_t selected() const { return selected_; }

 private:
  void print(const Findings& findings);

  const Search& search_;
  std::string open_line_;
  std::string printed_;
  std::uint64_t newlines_ = 0;
  std::uint64_t selected_ = 0;
};

}  // namespace omniflash::grep
