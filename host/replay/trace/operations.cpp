#include "host/replay/trace/operations.hpp"

#include <array>

#include "host/replay/trace/fields.hpp"
#include "host/replay/trace/numbers.hpp"

namespace omniflash::sim {
namespace {

// The kernel's string: perhaps F for a flush first, the operation, then modifiers. B is the barrier
// of kernels before 2.6.37.
std::optional<Action> parse_rwbs(std::string_view text) {
  if (text.size() > 1 && to_lower(text[0]) == 'f') text.remove_prefix(1);
  if (text.empty()) return std::nullopt;
  for (const char c : text.substr(1)) {
    if (std::string_view("samfbeu").find(to_lower(c)) == std::string_view::npos)
      return std::nullopt;
  }
  switch (to_lower(text[0])) {
    case 'r':
      return Action::kRead;
    case 'w':
      return Action::kWrite;
    case 'd':
      return Action::kTrim;
    case 'b':
    case 'f':
    case 'n':
      return Action::kOther;
    default:
      return std::nullopt;
  }
}

std::optional<Action> parse_word(std::string_view text) {
  if (text.size() == 1 && to_lower(text[0]) == 'r') return Action::kRead;
  if (text.size() == 1 && to_lower(text[0]) == 'w') return Action::kWrite;
  if (is_word(text, "read")) return Action::kRead;
  if (is_word(text, "write")) return Action::kWrite;
  if (const auto action = parse_rwbs(text)) return action;
  if (listed(" rd diskread ", text)) return Action::kRead;
  if (listed(" wr diskwrite ", text)) return Action::kWrite;
  if (listed(" t trim discard unmap deallocate ", text)) return Action::kTrim;
  if (listed(" flush sync datasync fsync sync_file_range ", text)) return Action::kOther;
  return std::nullopt;
}

std::optional<std::uint64_t> parse_flag(std::string_view text) {
  if (text.size() == 1 && is_digit(text[0])) return text[0] - '0';
  if (listed(" true yes ", text)) return 1;
  if (listed(" false no ", text)) return 0;
  return parse_count(text, Mark::kUnsettled);
}

std::optional<Action> one_is_read(std::string_view text) {
  if (text == "1" || text == "0") return text[0] == '1' ? Action::kRead : Action::kWrite;
  const auto flag = parse_flag(text);
  if (!flag || *flag > 1) return std::nullopt;
  return *flag == 1 ? Action::kRead : Action::kWrite;
}

std::optional<Action> one_is_write(std::string_view text) {
  const auto flag = parse_flag(text);
  if (!flag || *flag > 2) return std::nullopt;
  return static_cast<Action>(*flag);
}

// READ and WRITE come in 6, 10, 12 and 16 bytes, which differ in the top three bits alone.
Action scsi_action(std::uint64_t opcode) {
  constexpr std::uint64_t kRead = 0x08;
  constexpr std::uint64_t kWrite = 0x0a;
  constexpr std::uint64_t kWriteAndVerify = 0x0e;
  constexpr std::uint64_t kUnmap = 0x42;
  if (opcode == kUnmap) return Action::kTrim;
  const std::uint64_t command = opcode & ~std::uint64_t{0xa0};
  if (command == kRead) return Action::kRead;
  return command == kWrite || command == kWriteAndVerify ? Action::kWrite : Action::kOther;
}

// An opcode that means nothing in this base, and a read or a write in the other, is refused.
std::optional<Action> scsi_opcode(std::string_view text, bool hexadecimal) {
  if (text.ends_with(".0")) text.remove_suffix(2);
  const auto hex = parse_hex(text);
  const auto decimal = text.size() <= 3 ? parse_count(text) : std::nullopt;
  const auto own = hexadecimal ? hex : decimal;
  if (!own || *own > 0xff) return std::nullopt;
  const Action action = scsi_action(*own);
  const auto other = hexadecimal ? decimal : hex;
  if (action == Action::kOther && other && scsi_action(*other) <= Action::kWrite) {
    return std::nullopt;
  }
  return action;
}

constexpr std::array<std::string_view, 6> kStageWords{
    " d issue issued dispatch dispatched start begin submit submitted ",
    " q queue queued ",
    " i insert inserted ",
    " c complete completed completion done end finish finished ",
    " r requeue requeued ",
    " a b f g m p s t u ut x z getrq sleeprq plug unplug merge backmerge frontmerge remap split "
    "bounce error "};

}  // namespace

constexpr OpCoding kWords{"words such as R, W, read, write and trim", nullptr};
constexpr OpCoding kOneIsRead{"1 for a read and 0 for a write", one_is_read};
constexpr OpCoding kOneIsWrite{"0 for a read, 1 for a write and 2 for a trim", one_is_write};
constexpr OpCoding kScsiHex{"SCSI opcodes in hexadecimal",
                            [](std::string_view text) { return scsi_opcode(text, true); }};
constexpr OpCoding kScsiDecimal{"SCSI opcodes in decimal",
                                [](std::string_view text) { return scsi_opcode(text, false); }};

std::optional<Action> OpCoding::parse(std::string_view text) const {
  const auto action = number != nullptr ? number(text) : std::nullopt;
  return action ? action : parse_word(text);
}

std::optional<Stage> parse_stage(std::string_view text) {
  if (text.size() == 1) {  // most of a blkparse file, so spared the lists
    const auto letter = std::string_view("dqicr").find(to_lower(text[0]));
    if (letter != std::string_view::npos) return static_cast<Stage>(letter);
  }
  text.remove_prefix(text.rfind('_') + 1);  // block_rq_issue
  for (std::size_t stage = 0; stage < kStageWords.size(); ++stage) {
    if (listed(kStageWords[stage], text)) return static_cast<Stage>(stage);
  }
  return std::nullopt;
}

std::string_view stage_name(Stage stage) {
  constexpr std::array<std::string_view, 6> kNames{"issue (D)",      "queue (Q)",   "insert (I)",
                                                   "completion (C)", "requeue (R)", "other"};
  return kNames[static_cast<std::size_t>(stage)];
}

}  // namespace omniflash::sim
