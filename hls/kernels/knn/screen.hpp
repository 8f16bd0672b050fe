// Rules rows out for a batch of queries. driver/abi/knn_screen.hpp has the message format.
#pragma once

#include <cstdint>

#include "driver/abi/knn_screen.hpp"
#include "hls/common/kernel.hpp"
#include "hls/kernels/knn/row_reader.hpp"

namespace omniflash {
namespace kernels {

class KnnScreen {
 public:
  void run(KernelPorts& ports);

 private:
  static constexpr unsigned kMaxSteps = knn_screen_steps(kKnnMaxDimension);

  bool load(const KernelParams& params, BeatStream& in, KnnRowReader& reader);
  bool add_row(const KernelParams& params, BeatStream& in, KnnRowReader& reader);
  void add_step(const KernelParams& params, unsigned step, const KnnPiece& piece);
  bool passes(const KernelParams& params) const;

  std::int16_t queries_[kMaxSteps][kKnnScreenQueries][kKnnScreenLanes] = {};
  std::int64_t offsets_[kKnnScreenQueries] = {};
  std::int64_t slopes_[kKnnScreenQueries] = {};
  // Of the latest row.
  std::int64_t dots_[kKnnScreenQueries] = {};
  std::int64_t norm_ = 0;
  bool wild_ = false;  // it passes whatever the bounds
};

}  // namespace kernels
}  // namespace omniflash
