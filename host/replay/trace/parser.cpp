#include "host/replay/trace/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "driver/base/error.hpp"
#include "host/replay/trace/arrange.hpp"
#include "host/replay/trace/detect.hpp"
#include "host/replay/trace/units.hpp"

namespace omniflash::sim {
namespace {

constexpr std::size_t kSampleLines = 10'000;
constexpr std::size_t kSampleBytes = 8U << 20U;
constexpr std::uint64_t kMaxOffset = std::uint64_t{1} << 60U;
constexpr std::uint64_t kMaxTrimBytes = std::uint64_t{1} << 44U;
constexpr std::uint64_t kMaxLines = ~std::uint32_t{0};
// Until they are sorted, times are kept this far above a typical one, so that none is negative.
constexpr std::int64_t kTimeBias = std::int64_t{1} << 62U;
constexpr Nanos kMaxDuration = Nanos{10} * 365 * 86'400 * kSeconds.scale;

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; }

// Text from a page or a spreadsheet has no-break spaces.
std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    if (c == '\xa0' && plain.ends_with('\xc2')) {
      plain.back() = ' ';
    } else {
      plain += c;
    }
  }
  return plain;
}

}  // namespace

class TraceParser::State {
 public:
  explicit State(TraceOptions options) : options_(std::move(options)) { check_options(options_); }

  void feed(std::string_view text) {
    while (!text.empty()) {
      const std::size_t length = std::ranges::find_if(text, is_control) - text.begin();
      if (partial_.size() + length > kMaxLineBytes) {
        fail(line_, "the line is longer than the limit of 64 KiB; is this a text trace?");
      }
      if (length != 0) after_return_ = false;
      if (length == text.size()) {
        partial_ += text;
        return;
      }
      const char end = text[length];
      if (end == '\n' || end == '\r') {
        if (end == '\r' || !after_return_) {
          take_line(partial_.empty() ? text.substr(0, length) : partial_ += text.substr(0, length));
        }
        partial_.clear();
      } else if (end == '\f' || end == '\x1a') {  // a page break, or DOS's end of file
        partial_ += text.substr(0, length);
      } else {
        fail(line_, fmt::format("binary data (byte 0x{:02x}), not a text trace; if it is from "
                                "blktrace, pass it through blkparse first",
                                static_cast<int>(end)));
      }
      after_return_ = end == '\r';
      text.remove_prefix(length + 1);
    }
  }

  Trace finish() {
    take_line(std::exchange(partial_, {}));
    if (!reader_ && sample_.empty()) throw InputError(options_.name + ": the file is empty");
    if (!reader_) settle();
    if (trace_.requests.empty()) {
      throw InputError(fmt::format("{}: no reads, writes or trims when read as {}", options_.name,
                                   found_.layout.format->title));
    }
    if (dataless_ != 0) {
      trace_.notes.push_back(
          fmt::format("Left out, as moving no data: {} of the requests.", grouped(dataless_)));
    }
    skip_absurd_times(trace_, origins_);
    check_duration();
    lay_devices_side_by_side(trace_, origins_, options_.name);
    sort_by_time(trace_, origins_);
    if (found_.layout.format->syntax != Syntax::kFio2) spread_whole_seconds(trace_);
    doubt_units(units_, trace_);
    return std::move(trace_);
  }

 private:
  [[noreturn]] void fail(std::uint64_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}: line {}: {}", options_.name, line, cause));
  }

  void take_line(std::string_view text) {
    const std::uint64_t number = line_++;
    if (number > kMaxLines) fail(number, "more lines than the limit; split the file");
    // Files that were joined have a byte-order mark in the middle.
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    std::string plain;
    if (text.find('\xa0') != std::string_view::npos) text = plain = with_plain_spaces(text);
    if (text.find_first_not_of(" \t,;|\"") == std::string_view::npos) return;
    if (reader_) {
      take_row(number, text);
      return;
    }
    // A long run of comments must not fill the sample. The last may be a header.
    if (sample_.size() > kSampleLines / 10 && is_comment(text) && is_comment(sample_.back().text)) {
      sample_bytes_ -= sample_.back().text.size();
      sample_.pop_back();
    }
    sample_.push_back({number, std::string(text)});
    sample_bytes_ += text.size();
    if (sample_.size() == kSampleLines || sample_bytes_ > kSampleBytes) settle();
  }

  void settle() {
    found_ = detect(sample_, options_);
    units_ = choose_units(found_, options_, trace_);
    auto records = std::exchange(found_.records, {});
    if (!records.empty()) {
      const auto middle = records.begin() + std::ssize(records) / 2;
      std::ranges::nth_element(records, middle, {}, [](auto& r) { return r.time.whole; });
      typical_time_ = middle->time.whole;
    }
    reader_.emplace(found_.layout);
    for (const Line& line : std::span(sample_).subspan(found_.first_row)) {
      take_row(line.number, line.text);
    }
    sample_ = {};
  }

  void take_row(std::uint64_t number, std::string_view text) {
    if (is_comment(text)) return;
    split_fields(text, found_.layout.separator, fields_);
    const Row row = reader_->read(fields_);
    if (row == Row::kRequest) add(number, reader_->record());
    if (row != Row::kMalformed || text == found_.header) return;
    fail(number,
         fmt::format("{}, in {} (read as {}); correct or remove the line, or set --format "
                     "or --columns",
                     reader_->cause(), quoted_text(trimmed(text)), found_.layout.format->name));
  }

  void add(std::uint64_t line, const Record& record) {
    if (record.action == Action::kOther || record.size == 0) {
      ++dataless_;
      return;
    }
    const bool trim = record.action == Action::kTrim;
    if (record.size > (trim ? kMaxTrimBytes : kMaxRequestBytes) / units_.size.scale) {
      fail(line, fmt::format("a request of {} {} is over the limit of {}; check {}", record.size,
                             units_.size.name, trim ? "16 TiB for a trim" : "256 MiB",
                             units_.size == kBytes ? "--columns" : "--address-unit"));
    }
    if (record.offset > kMaxOffset / units_.offset.scale) {
      fail(line, fmt::format("an offset of {} {} is over the limit of 1 EiB; check --address-unit "
                             "and --columns",
                             record.offset, units_.offset.name));
    }
    if (trace_.requests.empty() || record.device != device_name_) {
      device_name_ = record.device;
      device_ = devices_.try_emplace(device_name_, devices_.size()).first->second;
    }
    const Nanos time = biased_nanos(record.time);
    std::uint64_t offset = record.offset * units_.offset.scale;
    const std::uint64_t end = offset + record.size * units_.size.scale;
    for (; offset < end; offset += kMaxRequestBytes) {
      const auto bytes =
          static_cast<std::uint32_t>(std::min<std::uint64_t>(end - offset, kMaxRequestBytes));
      trace_.requests.push_back({time, offset, bytes, static_cast<TraceOp>(record.action)});
      origins_.push_back({static_cast<std::uint32_t>(line), device_});
    }
  }

  Nanos biased_nanos(const Stamp& time) const {
    const auto scale = static_cast<std::int64_t>(units_.time.scale);
    const __int128 nanos = (static_cast<__int128>(time.whole) - typical_time_) * scale +
                           (time.billionths * scale + 500'000'000) / 1'000'000'000;
    return static_cast<Nanos>(std::clamp<__int128>(nanos, -kTimeBias, kTimeBias) + kTimeBias);
  }

  void check_duration() const {
    const auto [first, last] =
        std::ranges::minmax_element(trace_.requests, {}, &TraceRequest::time);
    if (last->time - first->time <= kMaxDuration) return;
    fail(origins_[last - trace_.requests.begin()].line,
         fmt::format("over ten years after line {}, if times are in {}; correct them, or set "
                     "--time-unit",
                     origins_[first - trace_.requests.begin()].line, units_.time.name));
  }

  TraceOptions options_;
  std::string partial_;  // the start of a line whose end has not come
  bool after_return_ = false;
  std::uint64_t line_ = 1;
  std::vector<Line> sample_;
  std::size_t sample_bytes_ = 0;

  Detection found_;
  Units units_;
  std::int64_t typical_time_ = 0;
  std::optional<RowReader> reader_;  // set once the sample has been judged
  Fields fields_;

  std::unordered_map<std::string, std::uint32_t> devices_;
  std::string device_name_;
  std::uint32_t device_ = 0;
  std::uint64_t dataless_ = 0;
  std::vector<Origin> origins_;
  Trace trace_;
};

TraceParser::TraceParser(TraceOptions options)
    : state_(std::make_unique<State>(std::move(options))) {}

TraceParser::~TraceParser() = default;

void TraceParser::feed(std::string_view text) { state_->feed(text); }

Trace TraceParser::finish() { return state_->finish(); }

Trace parse_trace(std::string_view text, const TraceOptions& options) {
  TraceParser parser(options);
  parser.feed(text);
  return parser.finish();
}

}  // namespace omniflash::sim
