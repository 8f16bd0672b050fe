// Reads one field as an operation, or as a stage in a request's life.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace omniflash::sim {

// kOther moves no data: a flush, for example.
enum class Action : std::uint8_t { kRead, kWrite, kTrim, kOther };

// What a number means as an operation. Words mean the same under every coding.
struct OpCoding {
  std::string_view meaning;  // for notes, errors and the manual
  std::optional<Action> (*number)(std::string_view text);

  std::optional<Action> parse(std::string_view text) const;
};

extern const OpCoding kWords;
extern const OpCoding kOneIsRead;
extern const OpCoding kOneIsWrite;  // and 2 a trim, as fio and the kernel count
extern const OpCoding kScsiHex;
extern const OpCoding kScsiDecimal;

// A kernel logs a request at each stage. The first four are in the order in which they best stand
// for the request: the issue to the driver is what a drive sees.
enum class Stage : std::uint8_t { kIssue, kQueue, kInsert, kComplete, kRequeue, kOther };

// From blkparse's letter, a word such as "issue", or a tracepoint's name.
std::optional<Stage> parse_stage(std::string_view text);
// As in "issue (D)".
std::string_view stage_name(Stage stage);

}  // namespace omniflash::sim
