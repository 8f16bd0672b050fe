// read-distance-nearestK. Each side finds the nearest rows of its parts, and the lists are merged.
#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "host/runtime/compute/assumed_costs.hpp"
#include "host/runtime/compute/compute.hpp"
#include "host/runtime/compute/engine.hpp"

namespace omniflash {
namespace compute {
namespace {

// One pass over the base serves this many queries. It bounds the lists that a part holds.
constexpr std::size_t kQueriesPerPass = 1024;

// Lends a search to each thread that scans. They are reused from part to part, since lists that
// already hold near rows let a scan rule out almost all others.
class Searches {
 public:
  Searches(Clock& clock, const KnnShape& shape, Bytes queries)
      : blank_(shape, queries), mutex_(clock.make_mutex()) {}

  const KnnSearch& blank() const { return blank_; }

  template <typename Function>
  void with_one(Function function) {
    std::unique_lock lock(*mutex_);
    std::unique_ptr<KnnSearch> search;
    if (!idle_.empty()) {
      search = std::move(idle_.back());
      idle_.pop_back();
    }
    lock.unlock();
    if (!search) search = std::make_unique<KnnSearch>(blank_);
    function(*search);
    lock.lock();
    met_bad_row_ |= search->bad_row().has_value();
    idle_.push_back(std::move(search));
  }

  bool met_bad_row() const {
    const std::lock_guard lock(*mutex_);
    return met_bad_row_;
  }

  KnnAnswer answer(const std::string& base_name) {
    for (const auto& search : idle_) blank_.merge(*search);
    return blank_.answer(base_name);
  }

 private:
  KnnSearch blank_;
  std::unique_ptr<Mutex> mutex_;
  std::vector<std::unique_ptr<KnnSearch>> idle_;
  bool met_bad_row_ = false;
};

class KnnPart final : public Part {
 public:
  KnnPart(ByteRange range, std::uint64_t first_row, Searches& searches, double host_gb_per_s)
      : Part(range), first_row_(first_row), searches_(searches), host_gb_per_s_(host_gb_per_s) {}

  Nanos run_on_host(Bytes input) override {
    searches_.with_one([&](KnnSearch& search) { search.scan(input, first_row_); });
    return work_for(input.size(), host_gb_per_s_);
  }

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
    searches_.with_one([&](KnnSearch& search) {
      for (std::size_t index = 0; index < results.size(); ++index) {
        search.add_device_result(index, first_row_, results[index].status, results[index].output);
      }
    });
    return true;
  }

  void commit() override {}

 private:
  std::uint64_t first_row_;
  Searches& searches_;
  double host_gb_per_s_;
};

KnnAnswer search_once(Engine& engine, const KnnBase& base, const KnnShape& shape, Bytes queries,
                      const RequestOptions& options, Report& report) {
  Searches searches(engine.clock(), shape, queries);
  const std::uint64_t stride = knn_row_stride(shape);
  const ByteRange rows = clip(base.rows, base.file);
  if (rows.bytes % stride != 0 || (rows.bytes != base.rows.bytes && base.rows.bytes != kToEnd)) {
    throw InputError(
        fmt::format("{}: the file ends inside row {}", base.name, rows.bytes / stride));
  }
  const auto count = static_cast<std::uint32_t>(searches.blank().query_count());
  if (count == 0) return searches.answer(base.name);

  const double rate = engine.options().calibration.knn(shape.type == KnnType::kFloat32, count);
  const auto make = [&](ByteRange part) -> std::unique_ptr<Part> {
    if (searches.met_bad_row()) return nullptr;
    return std::make_unique<KnnPart>(part, (part.offset - rows.offset) / stride, searches, rate);
  };
  const KernelParams params = knn_params(shape, count);
  const placement::WorkKind kind{knn_kernel(shape.type), std::to_array(params.word)};
  const std::uint64_t part_bytes = engine.options().part_bytes / stride * stride;
  engine.run({base.file, nullptr, rows, kind, even_parts(rows, part_bytes, make),
              assumed_knn(engine.options().calibration, shape, count)},
             options, report);
  return searches.answer(base.name);
}

}  // namespace
}  // namespace compute

KnnResult Compute::knn(const KnnBase& base, const KnnShape& shape,
                       std::span<const std::byte> queries, const RequestOptions& options) {
  const compute::Meter meter(clock_);
  const std::size_t pass_bytes = compute::kQueriesPerPass * knn_vector_bytes(shape);
  // With several passes, checking all the queries first gives a bad one its true number.
  if (queries.size() > pass_bytes) static_cast<void>(KnnSearch(shape, queries));
  KnnResult result;
  KnnAnswer& all = result.answer;
  std::size_t done = 0;
  do {
    const compute::Bytes some = queries.subspan(done, std::min(pass_bytes, queries.size() - done));
    RequestOptions pass = options;
    if (options.progress) {
      pass.progress = [&](double share) {
        options.progress((static_cast<double>(done) + share * static_cast<double>(some.size())) /
                         static_cast<double>(queries.size()));
      };
    }
    const KnnAnswer answer = compute::search_once(*engine_, base, shape, some, pass, result);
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
