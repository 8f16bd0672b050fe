// Cuts text that comes in pieces of any size into lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace omniflash::sim {

constexpr std::size_t kMaxLineBytes = 64U << 10U;

// Throws an InputError that names the file and the line.
[[noreturn]] void refuse_line(std::string_view name, std::uint64_t line, std::string_view cause);

class LineSplitter {
 public:
  // `take` gets each line that holds more than blanks and separators, with its number. No-break
  // spaces have become plain ones.
  using Take = std::function<void(std::uint32_t number, std::string_view line)>;

  LineSplitter(std::string name, Take take) : name_(std::move(name)), take_(std::move(take)) {}

  // Takes ASCII, or a superset of it such as UTF-8, with any kind of line end. Refuses binary data
  // and an overlong line as soon as it sees them.
  void feed(std::string_view text);
  void finish();

 private:
  void end_line(std::string_view line);

  std::string name_;
  Take take_;
  std::string partial_;  // the start of a line whose end has not come
  bool after_return_ = false;
  bool odd_spaces_ = false;  // this piece, or partial_, may hold a no-break space
  std::uint32_t number_ = 1;
};

}  // namespace omniflash::sim
