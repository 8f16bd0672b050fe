// Ranks from 0 with probability in proportion to 1 / (rank + 1)^0.99, YCSB's default skew, by the
// approximation of Gray et al. (SIGMOD 1994). The first two ranks are exact.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace omniflash {

class Zipfian {
 public:
  static constexpr double kSkew = 0.99;

  // The number of ranks can only grow.
  void grow_to(std::uint64_t count) {
    if (count <= count_) return;
    while (count_ < count) total_ += weight(count_++);
    const auto ranks = static_cast<double>(count_);
    stretch_ = (1 - std::pow(2 / ranks, 1 - kSkew)) / (1 - (weight(0) + weight(1)) / total_);
  }

  // `uniform` is in [0, 1).
  std::uint64_t rank(double uniform) const {
    if (uniform * total_ < weight(0)) return 0;
    if (uniform * total_ < weight(0) + weight(1)) return 1;
    const double share = std::pow(1 - stretch_ * (1 - uniform), 1 / (1 - kSkew));
    return std::min(count_ - 1, static_cast<std::uint64_t>(share * static_cast<double>(count_)));
  }

 private:
  static double weight(std::uint64_t rank) {
    return std::pow(static_cast<double>(rank + 1), -kSkew);
  }

  std::uint64_t count_ = 0;
  double total_ = 0;
  double stretch_ = 0;
};

}  // namespace omniflash
