// fio's iologs: [time] file action [offset length]. fio appends, so a file may hold several runs.
#include "host/replay/trace/format.hpp"

#include <algorithm>

namespace omniflash::sim {
namespace {

// The version in a line such as "fio version 3 iolog", or 0.
int version_in(std::string_view line) {
  if (!is_word(line.substr(line.find_first_not_of(" \t\""), 3), "fio")) return 0;
  std::string text = lowered(line.substr(0, 64));
  std::erase_if(text, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z'); });
  return text == "fioversion2iolog" ? 2 : (text == "fioversion3iolog" ? 3 : 0);
}

// Version 3 has times. In version 2, fio's manual says that `wait` gives microseconds since the
// last wait, but read_iolog_get() sleeps until that many milliseconds after fio began.
enum class Clock : std::uint8_t { kTimes, kWaitUntil, kWaitFor };

template <Clock kClock>
class IologReader : public Reader {
  using Reader::Reader;

  Row read(std::string_view line) override {
    constexpr std::size_t kFile = kClock == Clock::kTimes ? 1 : 0;
    fields_.split(line, layout_.separator);
    const std::size_t count = fields_.size();
    if (count == 0) return Row::kText;
    if (const int version = version_in(line); version != 0) {
      if (version != (kClock == Clock::kTimes ? 3 : 2))
        return malformed("a log of another version follows");
      record_.time = {};
      waited_ = false;
      return Row::kNewRun;
    }
    if (kFile != 0 && !read_time(fields_[0])) return Row::kMalformed;
    // A file's name may hold blanks, so the rest is counted from the end.
    if (count >= kFile + 2 && listed(" add open close ", fields_.back())) return Row::kText;
    for (std::size_t back = 2; kFile == 0 && back <= 3 && back < count; ++back) {
      if (is_word(fields_[count - back], "wait")) return wait(fields_[count - back + 1]);
    }
    if (count < kFile + 4) return malformed("expected a file, an action, an offset and a length");
    record_.device.clear();
    for (std::size_t part = kFile; part < count - 3; ++part) {
      record_.device.append(fields_[part]).push_back(' ');
    }
    return read_request(fields_[count - 2], fields_[count - 1], fields_[count - 3]);
  }

  Row wait(std::string_view text) {
    const auto count = parse_count(text);
    if (!count || *count >> 40U != 0) return malformed("cannot wait for " + quoted_text(text));
    const auto amount = static_cast<std::int64_t>(*count);
    std::int64_t& now = record_.time.whole;
    if (kClock == Clock::kWaitUntil && !layout_.format_given) {
      constexpr std::string_view kChoice =
          "--format fio2 reads each as fio does, as ms since the start, and --format fio2-manual "
          "as fio's manual says, as us since the last";
      if (waited_ && amount <= now)
        return malformed("the waits do not rise; " + std::string(kChoice));
      warning_ = "the log does not say what its waits mean, and they are read as fio2; " +
                 std::string(kChoice);
    }
    now = kClock == Clock::kWaitUntil ? std::max(now, amount) : now + amount;
    waited_ = true;
    return Row::kText;
  }

  bool waited_ = false;
};

}  // namespace

extern const Format kFio3{
    .name = "fio3",
    .title = "a fio iolog, version 3",
    .known_by = "its first line",
    .columns = "time_us,offset_bytes,bytes,op",
    .trust = Trust::kExact,
    .is_mark = [](std::string_view line) { return version_in(line) == 3; },
    .open = open_reader<IologReader<Clock::kTimes>>,
};

extern const Format kFio2{
    .name = "fio2",
    .title = "a fio iolog, version 2",
    .known_by = "its first line; a `wait` lasts until that long after the start, as in fio's code",
    .columns = "time_ms,offset_bytes,bytes,op",
    .trust = Trust::kExact,
    .is_mark = [](std::string_view line) { return version_in(line) == 2; },
    .open = open_reader<IologReader<Clock::kWaitUntil>>,
};

extern const Format kFio2Manual{
    .name = "fio2-manual",
    .title = "a fio iolog, version 2, whose waits add up",
    .known_by = "`--format` alone; a `wait` is a pause, as in fio's manual",
    .columns = "time_us,offset_bytes,bytes,op",
    .trust = Trust::kExact,
    .is_mark = [](std::string_view) { return false; },
    .open = open_reader<IologReader<Clock::kWaitFor>>,
};

}  // namespace omniflash::sim
