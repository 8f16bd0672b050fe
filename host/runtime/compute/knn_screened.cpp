// A part that the card screens. While a query's list is not yet full nothing can be ruled out, so a
// few rows first come to the host as a seed. The kernel then marks the rows that pass, and the card
// gathers those for the host to rank.
#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "host/runtime/compute/knn_parts.hpp"

namespace omniflash::compute {
namespace {

// Rows that lie nearer together than this cost less to bring with what is between them.
constexpr std::uint64_t kBridgedBytes = 256;

std::vector<ByteRange> ranges_of(const std::vector<KnnRun>& runs) {
  std::vector<ByteRange> ranges(runs.size());
  std::ranges::transform(runs, ranges.begin(), &KnnRun::range);
  return ranges;
}

class ScreenedPart final : public Part {
 public:
  ScreenedPart(const std::vector<KnnRun>& runs, Searches& searches, Clock& clock)
      : Part(ranges_of(runs)), searches_(searches), clock_(clock), stride_(searches.stride()) {
    std::uint64_t start = 0;
    for (const KnnRun& run : runs) {
      spans_.push_back({run, start, run.range.bytes / stride_});
      start += spans_.back().rows;
    }
  }

  Nanos run_on_host(Bytes input) override {
    Nanos work = 0;
    for (const Span& span : spans_) {
      const Bytes rows =
          input.subspan((span.start + span.ranked) * stride_, (span.rows - span.ranked) * stride_);
      work += searches_.scan({rows, span.run.first_row + span.ranked, {}, span.run.queries});
    }
    return work;
  }

  std::vector<DeviceCall> device_calls() const override { return {}; }

  std::vector<DeviceCall> first_calls() override {
    const std::vector<std::optional<std::int64_t>> worst = searches_.worst_keys();
    const bool fitted = searches_.screen() != nullptr;
    const auto bounded = [&](std::uint32_t query) { return worst[query].has_value(); };
    const std::size_t seed_rows = knn_seed_rows(searches_.blank().shape());
    for (Span& span : spans_) {
      if (fitted && std::ranges::all_of(queries_of({&span, 1}), bounded)) continue;
      for (std::size_t row = 0; row < span.rows && span.picked.size() < seed_rows; ++row) {
        pick(span, row);
      }
    }
    std::vector<DeviceCall> calls = gather(Stage::kSeeding);
    return calls.empty() ? screen() : calls;
  }

  std::vector<DeviceCall> next_calls(std::span<DeviceResult> results) override {
    if (!all_succeeded(results) || stage_ == Stage::kGathering) return {};
    if (stage_ == Stage::kSeeding) {
      rank(results);
      return screen();
    }
    for (const DeviceResult& result : results) {
      if (result.output.size() != (bytes() / stride_ + 7) / 8) {
        throw Error("the device's screen did not give a bit for each row");
      }
    }
    for (Span& span : spans_) {
      for (std::uint64_t row = span.ranked; row < span.rows; ++row) {
        const std::uint64_t bit = span.start + row;
        const auto passed = [&](const DeviceResult& result) {
          return (std::to_integer<unsigned>(result.output[bit / 8]) >> (bit % 8) & 1U) != 0;
        };
        if (std::ranges::any_of(results, passed)) pick(span, row);
      }
    }
    return gather(Stage::kGathering);
  }

  bool take_results(std::span<DeviceResult> results, const std::function<Bytes()>&) override {
    screen_.reset();
    if (!all_succeeded(results)) return false;
    if (stage_ == Stage::kGathering) rank(results);
    return true;
  }

  void commit() override {}

 private:
  enum class Stage : std::uint8_t { kSeeding, kScreening, kGathering };

  struct Span {
    KnnRun run;
    std::uint64_t start;  // among the part's rows
    std::uint64_t rows;
    std::uint64_t ranked = 0;           // the host is done with so many, from the first
    std::vector<std::uint32_t> picked;  // on their way to it
  };

  std::vector<std::uint32_t> queries_of(std::span<const Span> spans) const {
    std::vector<std::uint32_t> queries;
    for (const Span& span : spans) {
      queries.insert(queries.end(), span.run.queries.begin(), span.run.queries.end());
    }
    std::ranges::sort(queries);
    queries.erase(std::ranges::unique(queries).begin(), queries.end());
    if (!queries.empty()) return queries;
    queries.resize(searches_.blank().query_count());
    std::iota(queries.begin(), queries.end(), 0U);
    return queries;
  }

  // The mask goes by id, and an index's ids are known only once their rows have come.
  void pick(Span& span, std::uint32_t row) const {
    const KnnSearch& search = searches_.blank();
    if (!search.shape().row_ids && !search.considers(span.run.first_row + row)) return;
    std::vector<std::uint32_t>& picked = span.picked;
    if (!picked.empty() && (row - picked.back() - 1) * stride_ < kBridgedBytes) {
      while (picked.back() + 1 < row) picked.push_back(picked.back() + 1);
    }
    picked.push_back(row);
  }

  // With nothing picked there is no call, and the stage stays as it is.
  std::vector<DeviceCall> gather(Stage stage) {
    std::vector<DeviceCall> calls;
    std::uint64_t end = kToEnd;
    for (const Span& span : spans_) {
      for (const std::uint32_t row : span.picked) {
        const std::uint64_t offset = (span.start + row) * stride_;
        if (std::exchange(end, offset + stride_) != offset) {
          if (calls.empty() || calls.back().gather.size() == DeviceCall::kMostGathered) {
            calls.push_back({.kernel = KernelId::kCopy, .input = {0, 0}});
          }
          calls.back().gather.push_back({offset, 0});
        }
        calls.back().gather.back().bytes += stride_;
        calls.back().output_capacity += stride_;
      }
    }
    if (!calls.empty()) stage_ = stage;
    return calls;
  }

  void rank(std::span<DeviceResult> results) {
    std::vector<std::byte> rows = std::move(results.front().output);
    for (const DeviceResult& more : results.subspan(1)) {
      rows.insert(rows.end(), more.output.begin(), more.output.end());
    }
    std::size_t picked = 0;
    for (const Span& span : spans_) picked += span.picked.size();
    if (rows.size() != picked * stride_) throw Error("the device gathered too few or many rows");
    // When most rows pass, the scale may be the cause, and those rows are a fair sample.
    if (stage_ == Stage::kSeeding || 2 * rows.size() > bytes()) searches_.fit_screen(rows, *this);
    Bytes rest = rows;
    for (Span& span : spans_) {
      if (span.picked.empty()) continue;
      const Bytes some = rest.first(span.picked.size() * stride_);
      clock_.charge(searches_.scan({some, span.run.first_row, span.picked, span.run.queries}));
      rest = rest.subspan(some.size());
      span.ranked = span.picked.back() + 1;
      span.picked.clear();
    }
  }

  std::vector<DeviceCall> screen() {
    stage_ = Stage::kScreening;
    screen_ = searches_.screen();
    const auto is_ranked = [](const Span& span) { return span.ranked == span.rows; };
    if (std::ranges::all_of(spans_, is_ranked)) return {};
    const std::vector<std::optional<std::int64_t>> worst = searches_.worst_keys();
    const std::vector<std::uint32_t> queries = queries_of(spans_);
    std::vector<DeviceCall> calls;
    for (std::size_t first = 0; first < queries.size(); first += kKnnScreenQueries) {
      const std::size_t count = std::min<std::size_t>(kKnnScreenQueries, queries.size() - first);
      calls.push_back(screen_call(std::span(queries).subspan(first, count), worst));
    }
    return calls;
  }

  DeviceCall screen_call(std::span<const std::uint32_t> queries,
                         std::span<const std::optional<std::int64_t>> worst) {
    const KnnScreen& screen = screen_->screen;
    std::vector<std::byte>& prefix = prefixes_.emplace_back();
    const auto append = [&](Bytes more) { prefix.insert(prefix.end(), more.begin(), more.end()); };
    for (const std::uint32_t query : queries) {
      const KnnScreenBound bound = screen.bound(query, worst[query]);
      append(std::as_bytes(std::span(&bound, 1)));
    }
    DeviceCall call{KernelId::kKnnScreen,
                    knn_screen_params(searches_.blank().shape(), screen.scale(), queries.size()),
                    {0, bytes()}};
    if (screen_->vectors) {
      call.resident = {{screen_->vectors.address() + screen.vectors(0, queries.front()).size(),
                        screen.vectors(0, queries.size()).size()}};
    } else {
      for (const std::uint32_t query : queries) append(screen.vectors(query, 1));
    }
    call.prefix = prefix;
    call.output_capacity = (bytes() / stride_ + 7) / 8;
    return call;
  }

  Searches& searches_;
  Clock& clock_;
  std::uint64_t stride_;
  std::vector<Span> spans_;
  Stage stage_ = Stage::kSeeding;
  std::shared_ptr<const ScreenOnCard> screen_;
  std::vector<std::vector<std::byte>> prefixes_;
};

}  // namespace

std::unique_ptr<Part> screened_part(const std::vector<KnnRun>& runs, Searches& searches,
                                    Clock& clock) {
  return std::make_unique<ScreenedPart>(runs, searches, clock);
}

}  // namespace omniflash::compute
