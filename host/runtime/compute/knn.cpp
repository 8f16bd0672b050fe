// read-distance-nearestK. Each side finds the nearest rows of its parts, and the lists are merged.
#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <optional>

#include "host/runtime/compute/assumed_costs.hpp"
#include "host/runtime/compute/knn_parts.hpp"

namespace omniflash {
namespace compute {
namespace {

// One pass over the base serves this many queries. It bounds the lists that a part holds.
constexpr std::size_t kQueriesPerPass = 1024;

// A part that the card ranks by itself.
class ListedPart final : public Part {
 public:
  ListedPart(ByteRange range, std::uint64_t first_row, Searches& searches)
      : Part(range), first_row_(first_row), searches_(searches) {}

  Nanos run_on_host(Bytes input) override { return searches_.scan({input, first_row_}); }

  std::vector<DeviceCall> device_calls() const override {
    std::vector<DeviceCall> calls;
    for (std::size_t index = 0; index < searches_.blank().batch_count(); ++index) {
      const KnnBatch batch = searches_.blank().batch(index);
      calls.push_back(
          {batch.kernel, batch.params, {0, range().bytes}, batch.queries, batch.output_capacity});
    }
    return calls;
  }

  // A row that the kernel cannot rank is left to the host, which names it.
  bool take_results(std::span<DeviceResult> results, const std::function<Bytes()>&) override {
    if (!all_succeeded(results)) return false;
    searches_.add_device_results(first_row_, results);
    return true;
  }

  void commit() override {}

 private:
  std::uint64_t first_row_;
  Searches& searches_;
};

// The float kernel takes its queries in turn, so the screen soon overtakes it.
bool is_listed(const KnnSearch& search) {
  return search.fits_list_kernel() &&
         (!knn_ranks_floats(search.shape()) || search.batch_count() == 1);
}

placement::WorkKind screening(const KnnShape& shape, std::uint32_t queries) {
  const KernelParams params = knn_screen_params(shape, 0, queries);
  const auto metric = static_cast<std::uint32_t>(shape.metric);
  return {KernelId::kKnnScreen, {shape.dimension, shape.k, queries, params.word[3] << 2U | metric}};
}

// Rows at either end of a part that the mask leaves out are never read.
PartSource all_rows(Engine& engine, Searches& searches, ByteRange rows) {
  const std::uint64_t stride = searches.stride();
  const std::uint64_t count = rows.bytes / stride;
  const std::uint64_t part_rows = engine.options().part_bytes / stride;
  return [=, &engine, &searches, next = std::uint64_t{0}]() mutable -> std::unique_ptr<Part> {
    while (next < count && !searches.blank().considers(next)) ++next;
    if (next == count || searches.met_bad_row()) return nullptr;
    const std::uint64_t first = next;
    next = std::min(count, first + part_rows);
    while (!searches.blank().considers(next - 1)) --next;
    const ByteRange part{rows.offset + first * stride, (next - first) * stride};
    if (is_listed(searches.blank())) return std::make_unique<ListedPart>(part, first, searches);
    return screened_part({{part, first}}, searches, engine.clock());
  };
}

KnnAnswer search_once(Engine& engine, const KnnBase& base, const KnnShape& shape, Bytes queries,
                      std::span<const std::int64_t> probes, const RequestOptions& options,
                      Report& report) {
  const std::shared_ptr<void> keeps_card = base.file.delay_closing();
  Searches searches(engine, KnnSearch(shape, queries, base.mask));
  const std::uint64_t stride = knn_row_stride(shape);
  const ByteRange rows = clip(base.rows, base.file);
  if (rows.bytes % stride != 0 || (rows.bytes != base.rows.bytes && base.rows.bytes != kToEnd)) {
    throw InputError(
        fmt::format("{}: the file ends inside row {}", base.name, rows.bytes / stride));
  }
  const auto count = static_cast<std::uint32_t>(searches.blank().query_count());
  if (count == 0) return searches.answer(base.name);

  const Calibration& host = engine.options().calibration;
  Work work{base.file,
            nullptr,
            rows,
            screening(shape, count),
            all_rows(engine, searches, rows),
            assumed_screen(host, shape, count, rows.bytes)};
  std::optional<ProbedLists> lists;
  if (shape.row_ids) {
    lists.emplace(base, rows, stride, probes, count);
    work.bytes = lists->bytes();
    work.kind = screening(shape, lists->queries_per_row());
    work.assumed = assumed_screen(host, shape, lists->queries_per_row(),
                                  lists->bytes() * lists->queries_per_row() / count);
    work.parts = [&]() -> std::unique_ptr<Part> {
      const std::uint64_t part_bytes = engine.options().part_bytes / stride * stride;
      const std::vector<KnnRun> runs = lists->next(part_bytes, engine.device() != nullptr);
      return runs.empty() ? nullptr : screened_part(runs, searches, engine.clock());
    };
  } else if (is_listed(searches.blank())) {
    work.kind = {knn_kernel(shape.type), std::to_array(knn_params(shape, count).word)};
    work.assumed = assumed_knn(host, shape, count, rows.bytes);
  }
  engine.run(work, options, report);
  KnnAnswer answer = searches.answer(base.name);
  const auto row_count = static_cast<std::int64_t>(rows.bytes / stride);
  if (shape.row_ids &&
      std::ranges::any_of(answer.ids, [&](std::int64_t id) { return id >= row_count; })) {
    throw InputError(fmt::format("{}: a row's id is damaged; build the index again", base.name));
  }
  return answer;
}

// The lists that each query is to search, or none if that is all of them. For inner products and
// cosines, the centroids have length 1.
std::vector<std::int64_t> nearest_lists(Engine& engine, const KnnBase& base, const KnnShape& shape,
                                        Bytes queries, RequestOptions options, Report& report) {
  constexpr std::size_t kMostLists = 1U << 20U;
  if (base.list_rows.size() > kMostLists) {
    throw InputError(fmt::format("{}: an index has at most {} lists", base.name, kMostLists));
  }
  if (base.probe >= base.list_rows.size()) return {};
  if (base.probe < 1 || base.probe > kKnnMaxNeighbours) {
    throw InputError(fmt::format("probe is {}; choose 1 to {}, or all {} lists", base.probe,
                                 kKnnMaxNeighbours, base.list_rows.size()));
  }
  std::vector<float> widened;
  if (!knn_ranks_floats(shape)) {
    const KnnSearch search(shape, queries);
    for (std::size_t query = 0; query < search.query_count(); ++query) {
      std::ranges::copy(search.values(query), std::back_inserter(widened));
    }
    queries = std::as_bytes(std::span(widened));
  }
  const KnnMetric metric = shape.metric == KnnMetric::kL2 ? shape.metric : KnnMetric::kInnerProduct;
  const KnnShape coarse{KnnType::kFloat32, metric, shape.dimension, base.probe, false, true};
  const ByteRange centroids{base.centroids_offset, base.list_rows.size() * knn_row_stride(coarse)};
  options.progress = nullptr;
  return search_once(engine, {base.file, base.name, centroids}, coarse, queries, {}, options,
                     report)
      .ids;
}

}  // namespace
}  // namespace compute

KnnResult Compute::knn(const KnnBase& base, const KnnShape& shape,
                       std::span<const std::byte> queries, const RequestOptions& options) {
  using namespace compute;
  const Meter meter(clock_);
  const std::size_t query_bytes = std::max(knn_query_bytes(shape), 1U);
  const std::size_t pass_bytes = kQueriesPerPass * query_bytes;
  // With several passes, checking all the queries first gives a bad one its true number.
  if (queries.size() > pass_bytes) static_cast<void>(KnnSearch(shape, queries));
  KnnResult result;
  KnnAnswer& all = result.answer;
  std::size_t done = 0;
  do {
    const Bytes some = queries.subspan(done, std::min(pass_bytes, queries.size() - done));
    RequestOptions pass = options;
    if (options.progress) {
      pass.progress = [&](double share) {
        options.progress((static_cast<double>(done) + share * static_cast<double>(some.size())) /
                         static_cast<double>(queries.size()));
      };
    }
    std::vector<std::int64_t> probes;
    if (shape.row_ids) probes = nearest_lists(*engine_, base, shape, some, options, result);
    const KnnAnswer answer = search_once(*engine_, base, shape, some, probes, pass, result);
    all.columns = answer.columns;
    all.ids.insert(all.ids.end(), answer.ids.begin(), answer.ids.end());
    all.keys.insert(all.keys.end(), answer.keys.begin(), answer.keys.end());
    all.distances.insert(all.distances.end(), answer.distances.begin(), answer.distances.end());
    done += some.size();
  } while (done < queries.size());
  meter.read_into(result);
  return result;
}

}  // namespace omniflash
