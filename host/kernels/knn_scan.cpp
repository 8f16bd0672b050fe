// The host's scan: a fast filter with safe bounds, and exact keys for the rows that pass it.
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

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
constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::uint32_t header_of(const std::byte* row) {
  std::uint32_t header = 0;
  std::memcpy(&header, row, sizeof header);
  return header;
}

std::uint64_t id_of(const KnnShape& shape, const KnnRows& rows, std::size_t row) {
  if (shape.row_ids) return header_of(rows.bytes.data() + row * knn_row_stride(shape));
  return rows.first_row + (rows.numbers.empty() ? row : rows.numbers[row]);
}

}  // namespace

// One block of queries against one block of rows.
class KnnSearch::Scan final : public KnnFilter {
 public:
  Scan(KnnSearch& search, const KnnRows& rows, std::span<const std::uint32_t> asking,
       KnnEffort& effort)
      : search_(search), rows_(rows), asking_(asking), effort_(effort) {
    shape = search.shape_;
    query_count = asking.size();
    grouped = query_count >= kFewestToGroup;
    const std::size_t width = knn_padded(shape.dimension);
    const std::size_t slots = knn_padded(query_count);
    const std::size_t values = (grouped ? slots : query_count) * width;
    storage_ = hwy::AllocateAligned<float>(values + 2 * slots);
    queries = storage_.get();
    slopes = storage_.get() + values;
    offsets = slopes + slots;
    std::fill_n(storage_.get(), values + slots, 0.0F);
    std::fill_n(offsets, slots, kInfinity);  // rules everything out for the padding
    for (std::size_t query = 0; query < query_count; ++query) {
      const std::size_t lane = grouped ? query % kKnnFilterLanes : 0;
      float* target = storage_.get() + (query - lane) * width + lane;
      for (const float value : search.values(asking[query])) {
        *target = value;
        target += grouped ? kKnnFilterLanes : 1;
      }
      set_bound(query);
    }
  }

  const std::byte* vectors() const {
    return rows_.bytes.data() + (shape.row_headers ? kKnnRowHeaderBytes : 0);
  }

 private:
  void consider(std::size_t query, std::size_t row, const float* values) override {
    const std::size_t index = asking_[query];
    const std::optional<std::int64_t> key =
        knn_ranks_floats(shape) ? knn_exact_float_key(shape, search_.values(index).data(), values)
                                : knn_exact_int_key(shape, search_.query(index),
                                                    vectors() + row * knn_row_stride(shape));
    ++effort_.exact_keys;
    const std::uint64_t id = id_of(shape, rows_, row);
    if (!key) return search_.note_bad_row(id);
    if (search_.offer(index, {*key, id})) set_bound(query);
  }

  void set_bound(std::size_t query) {
    const std::optional<std::int64_t> worst = search_.worst_key(asking_[query]);
    const double norm = search_.norm(asking_[query]);
    const bool bounded = worst && norm < kKnnLargestSafeNorm;
    const KnnLine line = bounded ? knn_safe_line(shape, *worst, norm) : KnnLine{0, -kInfinity};
    slopes[query] = static_cast<float>(line.slope);
    offsets[query] = static_cast<float>(line.offset);
  }

  KnnSearch& search_;
  const KnnRows& rows_;
  std::span<const std::uint32_t> asking_;
  KnnEffort& effort_;
  hwy::AlignedFreeUniquePtr<float[]> storage_;
};

KnnEffort KnnSearch::scan(const KnnRows& rows) {
  const std::size_t stride = knn_row_stride(shape_);
  if (rows.bytes.size() % stride != 0) throw Error("a KNN scan was given part of a row");
  const std::size_t row_count = rows.bytes.size() / stride;
  const std::size_t query_block = knn_padded(kQueryBlockBytes / sizeof(float) / shape_.dimension);
  const std::size_t row_block = kRowBlockBytes / stride;
  std::vector<std::uint32_t> all(rows.queries.empty() ? query_count() : 0);
  std::iota(all.begin(), all.end(), 0U);
  const std::span<const std::uint32_t> asking = rows.queries.empty() ? all : rows.queries;

  KnnEffort effort;
  std::vector<std::size_t> picked;
  for (std::size_t row = 0; row < row_count; row += row_block) {
    picked.resize(std::min(row_block, row_count - row));
    std::iota(picked.begin(), picked.end(), row);
    if (!mask_.empty()) {
      std::erase_if(picked, [&](std::size_t at) { return !considers(id_of(shape_, rows, at)); });
    }
    effort.rows += picked.size();
    for (std::size_t first = 0; first < asking.size(); first += query_block) {
      const std::size_t count = std::min(query_block, asking.size() - first);
      Scan block(*this, rows, asking.subspan(first, count), effort);
      knn_filter_rows(block, block.vectors(), picked);
    }
    if (!shape_.row_headers || shape_.row_ids) continue;
    for (const std::size_t at : picked) {
      if (header_of(rows.bytes.data() + at * stride) != shape_.dimension) {
        note_bad_row(id_of(shape_, rows, at));
      }
    }
  }
  return effort;
}

}  // namespace omniflash
