#include "host/kernels/knn_screen.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "host/kernels/knn_exact.hpp"
#include "host/kernels/knn_filter.hpp"

namespace omniflash {
namespace {

// Between these, a row that fits the scale has a norm below kKnnLargestSafeNorm, and one that is
// not all zeros in fixed point has a norm above kKnnSmallestSafeNorm.
constexpr std::uint32_t kLeastScale = kKnnScreenUnitScale - 39;
constexpr std::uint32_t kMostScale = 176;
// A row may hold values four times those of a typical row and still be screened.
constexpr std::uint32_t kHeadroom = 2;
constexpr std::size_t kSampleRows = 15;
constexpr double kLargestValue = 32767;
// Covers the rounding of the doubles below, which stay under 2^47.
constexpr double kMargin = 16;

std::uint32_t largest_exponent(std::span<const float> values) {
  std::uint32_t largest = 0;
  for (const float value : values) {
    largest = std::max(largest, std::bit_cast<std::uint32_t>(value) >> 23U & 255U);
  }
  return largest;
}

double unit_at(std::uint32_t scale) {
  return std::ldexp(1.0, static_cast<int>(scale) - kKnnScreenUnitScale);
}

}  // namespace

std::uint32_t KnnScreen::scale_for(const KnnSearch& search, std::span<const std::byte> rows) {
  const KnnShape& shape = search.shape();
  std::uint32_t scale = kKnnScreenIntegerExponent;
  if (knn_element_bytes(shape.type) > 1) {
    const std::size_t stride = knn_row_stride(shape);
    const std::size_t count = rows.size() / stride;
    std::vector<std::uint32_t> exponents(std::min(count, kSampleRows));
    std::vector<float> values(shape.dimension);
    for (std::size_t at = 0; at < exponents.size(); ++at) {
      const std::byte* end = rows.data() + (at * count / exponents.size() + 1) * stride;
      knn_widen(shape, end - knn_vector_bytes(shape), values.data());
      exponents[at] = largest_exponent(values);
    }
    std::ranges::sort(exponents);
    scale = exponents[exponents.size() * 3 / 4] + kHeadroom;
  }
  if (shape.type == KnnType::kFloat16) scale = std::max(scale, kKnnScreenLeastHalfExponent);
  // L2 puts the queries on the rows' scale.
  for (std::size_t at = 0; shape.metric == KnnMetric::kL2 && at < search.query_count(); ++at) {
    scale = std::max(scale, largest_exponent(search.values(at)));
  }
  return std::clamp(scale, kLeastScale, kMostScale);
}

KnnScreen::KnnScreen(const KnnSearch& search, std::uint32_t scale)
    : shape_(search.shape()),
      scale_(scale),
      width_(std::size_t{knn_screen_steps(shape_.dimension)} * kKnnScreenLanes),
      values_(search.query_count() * width_) {
  for (std::size_t index = 0; index < search.query_count(); ++index) {
    const std::span<const float> values = search.values(index);
    const double unit = unit_at(shape_.metric == KnnMetric::kL2 ? scale : largest_exponent(values));
    Query query{search.norm(index), unit, 0, 0};
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double exact = values[i] / unit;
      const double whole = std::clamp(std::rint(exact), -kLargestValue, kLargestValue);
      values_[index * width_ + i] = static_cast<std::int16_t>(whole);
      query.sum += std::abs(whole);
      query.rounding += (exact - whole) * (exact - whole);
    }
    query.rounding = std::sqrt(query.rounding) * (1 + 0x1p-30);
    queries_.push_back(query);
  }
}

// In units, the true dot product is at most D + sum + rounding × |row|, and R <= |row| < R + gap.
KnnScreenBound KnnScreen::bound(std::size_t index, std::optional<std::int64_t> worst) const {
  const Query& query = queries_[index];
  if (!worst || query.norm >= kKnnLargestSafeNorm) return kKnnScreenPassAll;
  const double units = unit_at(scale_) * query.unit;
  const double gap = 1 + std::sqrt(shape_.dimension);
  double slope = 0;
  double offset = 0;
  if (shape_.metric == KnnMetric::kL2) {
    // An exact key adds positive terms through at most 15 roundings.
    const double distance = knn_key_value(shape_, *worst, query.norm) * (1 + 0x1p-18);
    offset = (query.norm * (1 - 0x1p-40) - distance - kKnnFlushError) / (2 * units);
  } else {
    const KnnLine line = knn_safe_line(shape_, *worst, query.norm);
    slope = line.slope / query.unit;
    offset = line.offset / units;
  }
  slope -= query.rounding;
  offset = std::floor(offset - query.sum + std::min(slope, 0.0) * gap - kMargin);
  slope = std::floor(slope);

  constexpr double kSteepest = (1U << (kKnnScreenSlopeBits - 1)) - 1;
  const auto farthest = static_cast<double>(kKnnScreenPassNone.offset);
  if (slope < -kSteepest || offset < -farthest) return kKnnScreenPassAll;
  return {static_cast<std::int64_t>(std::min(offset, farthest)),
          static_cast<std::int32_t>(std::min(slope, kSteepest)), 0};
}

}  // namespace omniflash
