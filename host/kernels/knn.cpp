#include "host/kernels/knn.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "driver/base/error.hpp"
#include "host/kernels/knn_exact.hpp"
#include "host/kernels/knn_filter.hpp"

namespace omniflash {

KnnSearch::KnnSearch(const KnnShape& shape, std::span<const std::byte> queries,
                     std::span<const std::uint8_t> mask)
    : shape_(shape), mask_(mask) {
  if (static_cast<std::uint32_t>(shape.type) >= kKnnTypeCount ||
      static_cast<std::uint32_t>(shape.metric) >= kKnnMetricMask ||
      (shape.row_ids && !shape.row_headers)) {
    throw InputError("KNN has no such type, metric or kind of row");
  }
  if (shape.dimension < 1 || shape.dimension > kKnnMaxDimension) {
    throw InputError(fmt::format("the vectors have {} dimensions; KNN takes 1 to {}",
                                 shape.dimension, kKnnMaxDimension));
  }
  if (shape.k < 1 || shape.k > kKnnMaxNeighbours) {
    throw InputError(fmt::format("k is {}; choose 1 to {}", shape.k, kKnnMaxNeighbours));
  }
  if (queries.size() % knn_query_bytes(shape) != 0) {
    throw InputError(fmt::format("the queries are not whole rows of {} values", shape.dimension));
  }
  heaps_.resize(queries.size() / knn_query_bytes(shape));
  Queries held{{queries.begin(), queries.end()},
               std::vector<float>(heaps_.size() * shape.dimension),
               std::vector<double>(heaps_.size())};
  KnnShape of_queries = shape;
  if (knn_ranks_floats(shape)) of_queries.type = KnnType::kFloat32;
  for (std::size_t index = 0; index < heaps_.size(); ++index) {
    const auto widened = std::span(held.values).subspan(index * shape.dimension, shape.dimension);
    knn_widen(of_queries, &queries[index * knn_query_bytes(shape)], widened.data());
    for (const double value : widened) held.norms[index] += value * value;
    if (!std::isfinite(held.norms[index])) {
      throw InputError(fmt::format(
          "row {} of the queries (counting from 0) holds NaN or infinity; remove or replace it",
          index));
    }
  }
  queries_ = std::make_shared<const Queries>(std::move(held));
}

bool KnnSearch::fits_list_kernel() const {
  return shape_.k <= kKnnMaxK && mask_.empty() && !shape_.row_ids &&
         knn_query_bytes(shape_) == knn_vector_bytes(shape_);
}

KnnBatch KnnSearch::batch(std::size_t index) const {
  const std::size_t first = index * kKnnMaxQueries;
  const auto count =
      static_cast<std::uint32_t>(std::min<std::size_t>(kKnnMaxQueries, query_count() - first));
  return {knn_kernel(shape_.type),
          knn_params(shape_, count),
          {query(first), std::size_t{count} * knn_vector_bytes(shape_)},
          count * shape_.k * std::uint32_t{sizeof(KnnEntry)}};
}

void KnnSearch::add_device_result(std::size_t index, std::uint64_t first_row,
                                  const KernelStatus& status, std::span<const std::byte> output) {
  if (status.code == KernelCode::kCorruptInput) return note_bad_row(first_row + status.value);
  if (status.code != KernelCode::kOk) {
    throw Error(fmt::format("the device's KNN kernel failed with code {}",
                            static_cast<unsigned>(status.code)));
  }
  const std::size_t queries = batch(index).queries.size() / knn_vector_bytes(shape_);
  const std::size_t listed = std::min(shape_.k, status.value);
  if (output.size() != queries * listed * sizeof(KnnEntry)) {
    throw Error(fmt::format("the device's KNN kernel gave {} bytes for {} lists of {}",
                            output.size(), queries, listed));
  }
  for (std::size_t i = 0; i < queries * listed; ++i) {
    KnnEntry entry{};
    std::memcpy(&entry, output.data() + i * sizeof entry, sizeof entry);
    if (entry.query != i / listed || entry.row >= status.value) {
      throw Error("the device's KNN kernel named a query or a row that it was not given");
    }
    offer(index * kKnnMaxQueries + entry.query, {entry.key, first_row + entry.row});
  }
}

void KnnSearch::merge(const KnnSearch& other) {
  if (other.bad_row_) note_bad_row(*other.bad_row_);
  for (std::size_t index = 0; index < heaps_.size(); ++index) {
    for (const Neighbour& neighbour : other.heaps_.at(index)) offer(index, neighbour);
  }
}

KnnAnswer KnnSearch::answer(const std::string& base_name) const {
  if (bad_row_) {
    const std::string header = fmt::format("does not have {} dimensions", shape_.dimension);
    const std::string values = "holds NaN, infinity or values whose distance overflows float32";
    const std::string fault = !knn_ranks_floats(shape_)               ? header
                              : shape_.row_headers && !shape_.row_ids ? values + ", or " + header
                                                                      : values;
    throw InputError(fmt::format("{}: row {} (counting from 0) {}; remove or replace it", base_name,
                                 *bad_row_, fault));
  }
  KnnAnswer answer;
  answer.columns = heaps_.empty() || shape_.row_ids ? shape_.k : heaps_.front().size();
  for (std::size_t index = 0; index < heaps_.size(); ++index) {
    std::vector<Neighbour> sorted = heaps_[index];
    if (sorted.size() != answer.columns && !shape_.row_ids) {
      throw Error("some queries have not met every row");
    }
    std::sort_heap(sorted.begin(), sorted.end());
    for (const Neighbour& neighbour : sorted) {
      answer.ids.push_back(static_cast<std::int64_t>(neighbour.row));
      answer.keys.push_back(neighbour.key);
      answer.distances.push_back(knn_distance(shape_, neighbour.key, norm(index)));
    }
    const std::size_t end = (index + 1) * answer.columns;
    answer.ids.resize(end, -1);
    answer.keys.resize(end, std::numeric_limits<std::int64_t>::max());
    answer.distances.resize(end, std::numeric_limits<double>::quiet_NaN());
  }
  return answer;
}

bool KnnSearch::offer(std::size_t query, Neighbour neighbour) {
  std::vector<Neighbour>& heap = heaps_[query];
  if (heap.size() == shape_.k) {
    if (neighbour >= heap.front()) return false;
    std::pop_heap(heap.begin(), heap.end());
    heap.pop_back();
  }
  heap.push_back(neighbour);
  std::push_heap(heap.begin(), heap.end());
  return true;
}

void KnnSearch::note_bad_row(std::uint64_t row) {
  bad_row_ = std::min(row, bad_row_.value_or(row));
}

}  // namespace omniflash
