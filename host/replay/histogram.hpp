// Latencies in constant memory: buckets whose width is at most 1/256 of their value.
#pragma once

#include <cstdint>
#include <vector>

#include "host/replay/result.hpp"

namespace omniflash {

class LatencyHistogram {
 public:
  static std::size_t bucket_of(Nanos latency);

  // Returns the bucket.
  std::size_t add(Nanos latency);
  void add(const LatencyHistogram& other);
  std::uint64_t count_in(std::size_t bucket) const { return buckets_[bucket].count; }
  LatencySummary summary() const;

 private:
  struct Bucket {
    std::uint64_t count = 0;
    double sum = 0;
  };

  // The mean of the bucket that holds this one, counting from the shortest.
  double at_rank(std::uint64_t rank) const;

  std::vector<Bucket> buckets_;
  std::uint64_t count_ = 0;
  Nanos max_ = 0;
};

}  // namespace omniflash
