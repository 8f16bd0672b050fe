#include "host/replay/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace omniflash {

std::size_t LatencyHistogram::bucket_of(Nanos latency) {
  constexpr unsigned kFineBits = 8;
  const unsigned shift = std::bit_width(latency >> (kFineBits + 1));
  return (std::size_t{shift} << kFineBits) + (latency >> shift);
}

std::size_t LatencyHistogram::add(Nanos latency) {
  const std::size_t bucket = bucket_of(latency);
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket].count;
  buckets_[bucket].sum += static_cast<double>(latency);
  ++count_;
  max_ = std::max(max_, latency);
  return bucket;
}

void LatencyHistogram::add(const LatencyHistogram& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (std::size_t i = 0; i < other.buckets_.size(); ++i) {
    buckets_[i].count += other.buckets_[i].count;
    buckets_[i].sum += other.buckets_[i].sum;
  }
  count_ += other.count_;
  max_ = std::max(max_, other.max_);
}

double LatencyHistogram::at_rank(std::uint64_t rank) const {
  for (const Bucket& bucket : buckets_) {
    if (rank < bucket.count) return bucket.sum / static_cast<double>(bucket.count);
    rank -= bucket.count;
  }
  return static_cast<double>(max_);
}

// A percentile lies between its two neighbours, as NumPy's does.
LatencySummary LatencyHistogram::summary() const {
  LatencySummary summary{.count = count_, .max_ns = max_};
  if (count_ == 0) return summary;
  for (const Bucket& bucket : buckets_) summary.mean_ns += bucket.sum;
  summary.mean_ns /= static_cast<double>(count_);
  constexpr std::array kShares{0.5, 0.99, 0.999, 0.9999};
  std::ranges::transform(kShares, summary.percentiles_ns.begin(), [&](double share) {
    const double rank = share * static_cast<double>(count_ - 1);
    const auto below = static_cast<std::uint64_t>(rank);
    return std::lerp(at_rank(below), at_rank(below + 1), rank - std::floor(rank));
  });
  return summary;
}

}  // namespace omniflash
