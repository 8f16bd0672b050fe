#include "hls/kernels/rain/rain.hpp"

namespace omniflash {
namespace kernels {

void Rain::run(KernelPorts& ports) {
#pragma HLS ARRAY_RESHAPE variable = sum_ type = complete dim = 2
  const KernelParams params = ports.params.read();
  const bool valid = rain_params_valid(params);
  const std::uint32_t rows = params.word[0] / kBeatBytes;
  const std::uint32_t pages = valid ? params.word[1] : 0;

  std::uint32_t page = 0;
  std::uint32_t row = 0;
  bool excess = false;
  for (bool last = false; !last;) {
#pragma HLS PIPELINE II = 1
    Beat beat = ports.in.read();
    last = beat.last;
    const bool folds = page < pages && beat.keep == keep_first(kBeatBytes);
    const bool emits = folds && page + 1 == pages;
    if (folds) {
      const std::uint8_t carried = page == 0 ? 0 : 0xFF;
      for (unsigned index = 0; index < kBeatBytes; ++index) {
#pragma HLS UNROLL
        beat.data[index] ^= sum_[row][index] & carried;
        sum_[row][index] = beat.data[index];
      }
      if (++row == rows) {
        row = 0;
        ++page;
      }
    } else if (beat.keep != 0) {
      excess = true;
    }
    if (!emits) beat.keep = 0;
    if (emits || last) ports.out.write(beat);
  }

  const bool whole = page == pages && !excess;
  const KernelCode code = whole ? KernelCode::kOk : KernelCode::kCorruptInput;
  ports.status.write({valid ? code : KernelCode::kBadParams, 0});
}

}  // namespace kernels
}  // namespace omniflash
