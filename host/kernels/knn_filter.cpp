#include "host/kernels/knn_filter.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "host/kernels/prefetch.hpp"

// Highway compiles this file once for each instruction set, and picks one at run time.
// SVE is left out because its vectors cannot be held in arrays.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/kernels/knn_filter.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace omniflash::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, kKnnFilterLanes>;
using Vector = hn::Vec<Floats>;
constexpr Floats kFloats;

// Enough independent sums to keep two multiply-add units busy.
constexpr std::size_t kTileRows = 8;

struct Tile {
  const float* values[kTileRows];  // those past `rows` are stale
  std::size_t width;
  std::span<const std::size_t> rows;
  float sizes[kTileRows];
};

template <typename Element>
HWY_INLINE Vector load_widened(const Element* elements) {
  const auto narrow = hn::LoadU(hn::Rebind<Element, Floats>(), elements);
  if constexpr (sizeof(Element) == 1) {
    return hn::ConvertTo(kFloats, hn::PromoteTo(hn::Rebind<std::int32_t, Floats>(), narrow));
  } else if constexpr (std::is_same_v<Element, hwy::bfloat16_t> || HWY_TARGET <= HWY_AVX2) {
    return hn::PromoteTo(kFloats, narrow);
  } else {
    // Without the instruction, Highway makes finite numbers of infinity and NaN.
    const Vector wide = hn::PromoteTo(kFloats, narrow);
    const Vector infinity = hn::Set(kFloats, std::numeric_limits<float>::infinity());
    return hn::IfThenElse(hn::Gt(hn::Abs(wide), hn::Set(kFloats, 65504.0F)), infinity, wide);
  }
}

template <typename Element>
void widen(const std::byte* source, std::size_t count, float* HWY_RESTRICT target) {
  const std::size_t lanes = hn::Lanes(kFloats);
  Element some[kKnnFilterLanes] = {};
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    prefetch_ahead<kTileRows>(source + i * sizeof(Element));
    std::memcpy(some, source + i * sizeof(Element), lanes * sizeof(Element));
    hn::StoreU(load_widened(some), kFloats, target + i);
  }
  if (i == count) return;
  float last[kKnnFilterLanes];
  std::memcpy(some, source + i * sizeof(Element), (count - i) * sizeof(Element));
  hn::StoreU(load_widened(some), kFloats, last);
  std::copy_n(last, count - i, target + i);
}

HWY_INLINE void copy_as_floats(const KnnShape& shape, const std::byte* source, float* target) {
  switch (shape.type) {
    case KnnType::kUint8:
      return widen<std::uint8_t>(source, shape.dimension, target);
    case KnnType::kInt8:
      return widen<std::int8_t>(source, shape.dimension, target);
    case KnnType::kFloat16:
      return widen<hwy::float16_t>(source, shape.dimension, target);
    case KnnType::kBfloat16:
      return widen<hwy::bfloat16_t>(source, shape.dimension, target);
    case KnnType::kFloat32:
      std::memcpy(target, source, shape.dimension * sizeof(float));
  }
}

HWY_INLINE float total(Vector sum) { return hn::GetLane(hn::SumOfLanes(kFloats, sum)); }

// The loops below are kept apart from all calls, so that their sums stay in registers.

// Each row's norm, or its dot product with `query`, or both. The pass for the norms is the first,
// and asks for what lies ahead.
template <bool Norms, bool Dots>
HWY_NOINLINE void sum_rows(const Tile& tile, const float* query, float* norms, float* dots) {
  for (std::size_t row = 0; row < kTileRows; ++row) {
    const float* values = tile.values[row];
    Vector squares = hn::Zero(kFloats);
    Vector products = hn::Zero(kFloats);
    for (std::size_t i = 0; i < tile.width; i += hn::Lanes(kFloats)) {
      const Vector value = hn::LoadU(kFloats, values + i);
      if (Norms) prefetch_ahead<kTileRows>(values + i);
      if (Norms) squares = hn::MulAdd(value, value, squares);
      if (Dots) products = hn::MulAdd(value, hn::LoadU(kFloats, query + i), products);
    }
    if (Norms) norms[row] = total(squares);
    if (Dots) dots[row] = total(products);
  }
}

// Each lane is a query, so no sum crosses lanes. Returns a bit for each row that some lane passes.
HWY_NOINLINE unsigned sum_group(const KnnFilter& filter, const Tile& tile, std::size_t first,
                                float (&dots)[kTileRows][kKnnFilterLanes]) {
  const std::size_t lane = first % kKnnFilterLanes;
  const float* group = filter.queries + (first - lane) * tile.width + lane;
  Vector sums[kTileRows];
#pragma GCC unroll 8
  for (std::size_t row = 0; row < kTileRows; ++row) sums[row] = hn::Zero(kFloats);
  for (std::size_t i = 0; i < filter.shape.dimension; ++i) {
    const Vector queries = hn::LoadU(kFloats, group + i * kKnnFilterLanes);
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kTileRows; ++row) {
      const Vector value = hn::Set(kFloats, tile.values[row][i]);
      sums[row] = hn::MulAdd(value, queries, sums[row]);
    }
  }
  const Vector slopes = hn::LoadU(kFloats, filter.slopes + first);
  const Vector offsets = hn::LoadU(kFloats, filter.offsets + first);
  unsigned passed = 0;
#pragma GCC unroll 8
  for (std::size_t row = 0; row < kTileRows; ++row) {
    const Vector bounds = hn::MulAdd(slopes, hn::Set(kFloats, tile.sizes[row]), offsets);
    passed |= (hn::AllTrue(kFloats, hn::Lt(sums[row], bounds)) ? 0U : 1U) << row;
    hn::StoreU(sums[row], kFloats, dots[row]);
  }
  return passed;
}

// NaN fails every comparison, so a row with that size is never ruled out.
HWY_INLINE float row_size(KnnMetric metric, float norm) {
  constexpr float kUnsafe = std::numeric_limits<float>::quiet_NaN();
  if (!(norm < kKnnLargestSafeNorm)) return kUnsafe;
  if (metric == KnnMetric::kL2) return norm;
  return norm > kKnnSmallestSafeNorm ? std::sqrt(norm) : kUnsafe;
}

HWY_INLINE void test_pair(KnnFilter& filter, const Tile& tile, std::size_t query, std::size_t row,
                          float dot) {
  if (dot < filter.slopes[query] * tile.sizes[row] + filter.offsets[query]) return;
  filter.consider(query, tile.rows[row], tile.values[row]);
}

void filter_by_query(KnnFilter& filter, Tile& tile) {
  float dots[kTileRows];
  sum_rows<true, true>(tile, filter.queries, tile.sizes, dots);
  for (float& size : tile.sizes) size = row_size(filter.shape.metric, size);
  for (std::size_t query = 0; query < filter.query_count; ++query) {
    if (query > 0) sum_rows<false, true>(tile, filter.queries + query * tile.width, nullptr, dots);
    for (std::size_t row = 0; row < tile.rows.size(); ++row) {
      test_pair(filter, tile, query, row, dots[row]);
    }
  }
}

void filter_by_group(KnnFilter& filter, Tile& tile) {
  sum_rows<true, false>(tile, nullptr, tile.sizes, nullptr);
  for (float& size : tile.sizes) size = row_size(filter.shape.metric, size);
  for (std::size_t first = 0; first < filter.query_count; first += hn::Lanes(kFloats)) {
    float dots[kTileRows][kKnnFilterLanes];
    const unsigned passed = sum_group(filter, tile, first, dots);
    const std::size_t count = std::min(hn::Lanes(kFloats), filter.query_count - first);
    for (std::size_t row = 0; row < tile.rows.size() && passed >> row != 0; ++row) {
      if ((passed >> row & 1U) == 0) continue;
      for (std::size_t i = 0; i < count; ++i) test_pair(filter, tile, first + i, row, dots[row][i]);
    }
  }
}

}  // namespace

void widen_vector(const KnnShape& shape, const std::byte* vector, float* values) {
  copy_as_floats(shape, vector, values);
}

void filter_rows(KnnFilter& filter, const std::byte* vectors, std::span<const std::size_t> rows) {
  const KnnShape shape = filter.shape;
  const std::size_t stride = knn_row_stride(shape);
  const std::size_t width = knn_padded(shape.dimension);
  const bool in_place = shape.type == KnnType::kFloat32 && width == shape.dimension &&
                        reinterpret_cast<std::uintptr_t>(vectors) % alignof(float) == 0;
  const auto scratch = hwy::AllocateAligned<float>(kTileRows * width);
  std::fill_n(scratch.get(), kTileRows * width, 0.0F);
  Tile tile{.width = width};
  for (std::size_t row = 0; row < kTileRows; ++row) tile.values[row] = &scratch[row * width];

  // A tile takes a row from each of several stretches, since memory serves them faster than one.
  const std::size_t stretch = (rows.size() + kTileRows - 1) / kTileRows;
  std::size_t taken[kTileRows];
  for (std::size_t first = 0; first < stretch; ++first) {
    std::size_t count = 0;
    for (std::size_t at = first; at < rows.size(); at += stretch) taken[count++] = rows[at];
    tile.rows = {taken, count};
    for (std::size_t row = 0; row < tile.rows.size(); ++row) {
      const std::byte* vector = vectors + tile.rows[row] * stride;
      if (in_place) {
        tile.values[row] = reinterpret_cast<const float*>(vector);
      } else {
        copy_as_floats(shape, vector, &scratch[row * width]);
      }
    }
    if (filter.grouped) {
      filter_by_group(filter, tile);
    } else {
      filter_by_query(filter, tile);
    }
  }
}

}  // namespace omniflash::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace omniflash {

HWY_EXPORT(filter_rows);
HWY_EXPORT(widen_vector);

void knn_filter_rows(KnnFilter& filter, const std::byte* vectors,
                     std::span<const std::size_t> rows) {
  HWY_DYNAMIC_DISPATCH(filter_rows)(filter, vectors, rows);
}

void knn_widen(const KnnShape& shape, const std::byte* vector, float* values) {
  HWY_DYNAMIC_DISPATCH(widen_vector)(shape, vector, values);
}

}  // namespace omniflash
#endif
