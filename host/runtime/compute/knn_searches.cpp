#include "host/runtime/compute/knn_searches.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace omniflash::compute {

Searches::Searches(Engine& engine, KnnSearch blank)
    : engine_(engine),
      blank_(std::move(blank)),
      mutex_(engine.clock().make_mutex()),
      worst_(blank_.query_count()),
      fitting_(engine.clock().make_mutex()) {}

// Lends a search to the thread. They are reused from part to part, since lists that already hold
// near rows let a scan rule out almost all others.
template <typename Function>
void Searches::with_one(Function function) {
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
  for (std::size_t query = 0; engine_.device() != nullptr && query < worst_.size(); ++query) {
    const std::optional<std::int64_t> key = search->worst_key(query);
    if (key) worst_[query] = std::min(*key, worst_[query].value_or(*key));
  }
  idle_.push_back(std::move(search));
}

Nanos Searches::scan(const KnnRows& rows) {
  KnnEffort effort;
  with_one([&](KnnSearch& search) { effort = search.scan(rows); });
  const Calibration& host = engine_.options().calibration;
  const KnnShape& shape = blank_.shape();
  const std::size_t queries = rows.queries.empty() ? blank_.query_count() : rows.queries.size();
  return work_for(effort.rows * stride(), host.knn(shape.type, queries)) +
         host.knn_keys_ns(shape, effort.exact_keys);
}

void Searches::add_device_results(std::uint64_t first_row, std::span<const DeviceResult> results) {
  with_one([&](KnnSearch& search) {
    for (std::size_t index = 0; index < results.size(); ++index) {
      search.add_device_result(index, first_row, results[index].status, results[index].output);
    }
  });
}

std::vector<std::optional<std::int64_t>> Searches::worst_keys() const {
  const std::lock_guard lock(*mutex_);
  return worst_;
}

bool Searches::met_bad_row() const {
  const std::lock_guard lock(*mutex_);
  return met_bad_row_;
}

std::shared_ptr<const ScreenOnCard> Searches::screen() const {
  const std::lock_guard lock(*fitting_);
  return screen_;
}

void Searches::fit_screen(Bytes rows, Part& part) {
  const std::uint32_t scale = KnnScreen::scale_for(blank_, rows);
  const std::lock_guard lock(*fitting_);
  // Samples differ by chance, and a scale that is off by one still serves.
  if (screen_ && scale + 1 >= screen_->screen.scale() && scale <= screen_->screen.scale() + 1)
    return;
  auto fitted = std::make_shared<ScreenOnCard>(ScreenOnCard{KnnScreen(blank_, scale), {}});
  engine_.clock().charge(
      engine_.options().calibration.knn_keys_ns(blank_.shape(), blank_.query_count()));
  if (!blank_.shape().row_ids) {
    const Bytes vectors = fitted->screen.vectors(0, blank_.query_count());
    fitted->vectors = engine_.device()->memory().allocate(vectors.size());
    std::ranges::copy(vectors, fitted->vectors.bytes().begin());
    fitted->vectors.to_device(0, vectors.size());
    part.crossed_link(vectors.size());
  }
  screen_ = std::move(fitted);
}

KnnAnswer Searches::answer(const std::string& base_name) {
  for (const auto& search : idle_) blank_.merge(*search);
  return blank_.answer(base_name);
}

}  // namespace omniflash::compute
