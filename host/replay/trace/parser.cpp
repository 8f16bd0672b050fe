#include "host/replay/trace/parser.hpp"

#include <optional>
#include <utility>

#include "driver/base/error.hpp"
#include "host/replay/trace/collector.hpp"
#include "host/replay/trace/lines.hpp"

namespace omniflash::sim {
namespace {

constexpr std::size_t kSampleLines = 10'000;
constexpr std::size_t kSampleBytes = 2U << 20U;

}  // namespace

class TraceParser::State {
 public:
  explicit State(TraceOptions options)
      : options_(std::move(options)),
        lines_(options_.name, [this](auto number, auto text) { take(number, text); }) {
    check_options(options_);
  }

  void feed(std::string_view text) { lines_.feed(text); }

  Trace finish() {
    lines_.finish();
    if (!collector_ && sample_.empty()) throw InputError(options_.name + ": the file is empty");
    if (!collector_) settle();
    return collector_->finish();
  }

 private:
  void take(std::uint32_t number, std::string_view text) {
    if (collector_) {
      collector_->take(number, text);
      return;
    }
    // A long run of comments must not fill the sample. The last may be a header.
    const bool filling = sample_.size() > kSampleLines / 10 || sample_bytes_ > kSampleBytes / 10;
    if (filling && is_comment(text) && is_comment(sample_.back().text)) {
      sample_bytes_ -= sample_.back().text.size();
      sample_.pop_back();
      ++unseen_comments_;
    }
    sample_.push_back({number, std::string(text)});
    sample_bytes_ += text.size();
    if (sample_.size() == kSampleLines || sample_bytes_ > kSampleBytes) settle();
  }

  void settle() {
    const Detection found = detect(sample_, options_);
    collector_.emplace(found, options_, unseen_comments_);
    for (const Line& line : Lines(sample_).subspan(found.first_row)) {
      collector_->take(line.number, line.text);
    }
    sample_ = {};
  }

  TraceOptions options_;
  LineSplitter lines_;
  std::vector<Line> sample_;
  std::size_t sample_bytes_ = 0;
  std::uint64_t unseen_comments_ = 0;
  std::optional<Collector> collector_;  // once the sample has been judged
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
