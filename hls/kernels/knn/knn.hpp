// Exact k nearest neighbours for a batch of queries. driver/abi/knn.hpp has the message format.
#pragma once

#include <cstdint>

#include "driver/abi/knn.hpp"
#include "hls/common/kernel.hpp"
#include "hls/kernels/knn/scorers.hpp"

namespace omniflash {
namespace kernels {

// What the latest message made a kernel do. The cycle charge is worked out from this.
struct KnnActivity {
  KnnShape shape;
  std::uint32_t queries;
  std::uint32_t rows_before;
  std::uint32_t rows;
  std::uint32_t insertions[kKnnMaxQueries];
};

template <typename Scorer>
class Knn {
 public:
  void run(KernelPorts& ports);
  const KnnActivity& activity() const { return activity_; }

 private:
  struct Neighbour {
    std::int64_t key;
    std::uint32_t row;
  };

  bool start(const KernelParams& params, BeatStream& in, KnnRowReader& reader);
  bool scan_row(BeatStream& in, KnnRowReader& reader);
  void offer(unsigned query, std::int64_t key);
  void note_bad_row();
  void write_lists(BeatStream& out) const;
  unsigned listed() const { return rows_ < shape_.k ? rows_ : shape_.k; }

  Scorer scorer_;
  Neighbour lists_[kKnnMaxQueries][kKnnMaxK] = {};  // best first
  KnnShape shape_ = {};
  std::uint32_t queries_ = 0;
  std::uint32_t rows_ = 0;
  std::uint32_t bad_row_ = 0;
  bool has_bad_row_ = false;
  bool suspended_ = false;
  KnnActivity activity_ = {};
};

using KnnInt = Knn<KnnIntScorer>;
using KnnFloat = Knn<KnnFloatScorer>;

}  // namespace kernels
}  // namespace omniflash
