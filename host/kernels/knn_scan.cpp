// The host's scan: a fast filter with safe bounds, and exact keys for the rows that pass it.
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "driver/base/error.hpp"
#include "host/kernels/knn.hpp"
#include "host/kernels/knn_exact.hpp"
#include "host/kernels/knn_filter.hpp"

namespace omniflash {
namespace {

// From here on, a lane for each query beats a sum across lanes for each.
constexpr std::size_t kFewestToGroup = 6;
// Queries and rows are taken in blocks of about these sizes, so that both stay in the cache.
constexpr std::size_t kQueryBlockBytes = 128 << 10;
constexpr std::size_t kRowBlockBytes = 4 << 20;
// More than all that flushing subnormal numbers can change in a sum.
constexpr double kFlushError = 1e-30;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

}  // namespace

// One block of queries against one block of rows.
class KnnSearch::Scan final : public KnnFilter {
 public:
  Scan(KnnSearch& search, std::size_t first_query, std::size_t count)
      : search_(search), first_query_(first_query) {
    shape = search.shape_;
    query_count = count;
    grouped = count >= kFewestToGroup;
    const std::size_t width = knn_padded(shape.dimension);
    const std::size_t slots = knn_padded(count);
    const std::size_t values = (grouped ? slots : count) * width;
    storage_ = hwy::AllocateAligned<float>(values + 2 * slots);
    queries = storage_.get();
    slopes = storage_.get() + values;
    offsets = slopes + slots;
    std::fill_n(storage_.get(), values + slots, 0.0F);
    std::fill_n(offsets, slots, kInfinity);  // rules everything out for the padding
    for (std::size_t query = 0; query < count; ++query) {
      const std::size_t lane = grouped ? query % kKnnFilterLanes : 0;
      float* target = storage_.get() + (query - lane) * width + lane;
      for (std::size_t i = 0; i < shape.dimension; ++i) {
        target[grouped ? i * kKnnFilterLanes : i] =
            static_cast<float>(knn_element(shape.type, search.query(first_query + query), i));
      }
      set_bound(query);
    }
  }

  void run(const std::byte* rows, std::size_t count, std::uint64_t first_row) {
    vectors_ = rows + (shape.row_headers ? kKnnRowHeaderBytes : 0);
    first_row_ = first_row;
    knn_filter_rows(*this, vectors_, count);
  }

 private:
  void consider(std::size_t query, std::size_t row) override {
    const std::size_t index = first_query_ + query;
    const auto key =
        knn_exact_key(shape, search_.query(index), vectors_ + row * knn_row_stride(shape));
    if (!key) return search_.note_bad_row(first_row_ + row);
    if (search_.offer(index, {*key, first_row_ + row})) set_bound(query);
  }

  // A float sum of n terms, in any order, is off by at most n × 2^-24 of the sum of their sizes.
  // `error` is twice that, with room for the exact key's rounding and for the test's own.
  void set_bound(std::size_t query) {
    const std::vector<Neighbour>& heap = search_.heaps_[first_query_ + query];
    const double norm = search_.norms_[first_query_ + query];
    slopes[query] = 0;
    offsets[query] = -kInfinity;
    if (heap.size() < shape.k || norm >= kKnnLargestSafeNorm) return;

    const double worst = knn_key_value(shape, heap.front().key, norm);
    const double error = (shape.dimension + 32) * 0x1p-23;
    double slope = -error * std::sqrt(norm) - kFlushError;
    double offset = 0;
    if (shape.metric == KnnMetric::kL2) {
      slope = 0.5 - error;
      offset = slope * norm - worst / 2;
    } else if (shape.metric == KnnMetric::kInnerProduct) {
      offset = worst - std::abs(worst) * 0x1p-22;
    } else {
      // An integer key drops up to 2^-34 of worst², and so up to 2^-17 of worst.
      slope += worst - error * std::abs(worst) - (shape.type == KnnType::kFloat32 ? 0 : 0x1p-16);
    }
    slopes[query] = static_cast<float>(slope);
    offsets[query] = static_cast<float>(offset - kFlushError);
  }

  KnnSearch& search_;
  std::size_t first_query_;
  hwy::AlignedFreeUniquePtr<float[]> storage_;
  const std::byte* vectors_ = nullptr;
  std::uint64_t first_row_ = 0;
};

void KnnSearch::scan(std::span<const std::byte> rows, std::uint64_t first_row) {
  const std::size_t stride = knn_row_stride(shape_);
  if (rows.size() % stride != 0) throw Error("a KNN scan was given part of a row");
  const std::size_t row_count = rows.size() / stride;
  const std::size_t query_block = knn_padded(kQueryBlockBytes / sizeof(float) / shape_.dimension);
  const std::size_t row_block = kRowBlockBytes / stride;

  for (std::size_t row = 0; row < row_count; row += row_block) {
    const std::size_t count = std::min(row_block, row_count - row);
    for (std::size_t first = 0; first < query_count(); first += query_block) {
      Scan(*this, first, std::min(query_block, query_count() - first))
          .run(rows.data() + row * stride, count, first_row + row);
    }
    for (std::size_t i = row; shape_.row_headers && i < row + count; ++i) {
      if (std::memcmp(rows.data() + i * stride, &shape_.dimension, kKnnRowHeaderBytes) != 0) {
        note_bad_row(first_row + i);
      }
    }
  }
}

}  // namespace omniflash
